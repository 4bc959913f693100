//! Reading Huffman-coded coefficients.

/// A coefficient of up to this many bits is found in one step.
const QUICK_BITS: usize = 12;

/// The zeros before a coefficient, and its value. The end of a block has enough zeros to fill it.
#[derive(Clone, Copy, Default)]
pub(super) struct Coefficient {
    pub(super) zeros: u8,
    pub(super) value: i16,
    /// The bits of its code and its value together.
    bits: u8,
}

/// A Huffman code, with the first 16 bits that lie beyond it.
#[derive(Clone, Copy)]
struct Word {
    end: usize,
    bits: u8,
    symbol: u8,
}

impl Word {
    /// The coefficient at the top of `window`, which starts with this code.
    fn coefficient(self, window: u64) -> Coefficient {
        let (zeros, value_bits) = (self.symbol >> 4, self.symbol & 15);
        let digits = (window << self.bits >> 32 << value_bits >> 32) as i32;
        // A value that starts with a 0 is negative.
        let value = if 2 * digits < 1 << value_bits { digits + 1 - (1 << value_bits) } else { digits };
        let zeros = if value_bits == 0 && zeros < 15 { 64 } else { zeros };
        Coefficient { zeros, value: value as i16, bits: self.bits + value_bits }
    }
}

pub(super) struct Code {
    /// For each start of the bits, the coefficient. If that is longer, `bits` is 0, and `value` is the position of the
    /// first word that it may have.
    quick: Box<[Coefficient; 1 << QUICK_BITS]>,
    words: Vec<Word>,
}

impl Code {
    /// `counts` says how many of the `symbols` have a code of each length.
    pub(super) fn new(counts: &[u8; 16], symbols: &[u8]) -> Self {
        let lengths = (1..).zip(counts).flat_map(|(bits, &count)| std::iter::repeat_n(bits, count.into()));
        let words = lengths.zip(symbols).scan(0, |end, (bits, &symbol)| {
            *end += 1 << (16 - bits);
            Some(Word { end: *end, bits, symbol })
        });
        let (words, mut at) = (Vec::from_iter(words), 0);
        let quick = Box::new(std::array::from_fn(|start| {
            at += words[at..].iter().take_while(|word| word.end <= start << (16 - QUICK_BITS)).count();
            let whole = words.get(at).map(|word| word.coefficient((start as u64) << (64 - QUICK_BITS)));
            let longer = Coefficient { value: at as i16, ..Coefficient::default() };
            whole.filter(|whole| usize::from(whole.bits) <= QUICK_BITS).unwrap_or(longer)
        }));
        Self { quick, words }
    }
}

/// The bits of a scan. At a marker, or at the file's end, it goes on with zeros.
#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    rest: &'a [u8],
    /// The next `count` bits, from the top. Between coefficients there are enough for any code.
    window: u64,
    count: u32,
    /// How many of those zeros it has made up.
    made_up: u32,
}

impl<'a> Bits<'a> {
    pub(super) fn new(scan: &'a [u8]) -> Self {
        Self { rest: scan, window: 0, count: 0, made_up: 0 }.filled_by_bytes()
    }

    /// Whether more has been read than there was.
    pub(super) fn is_overrun(&self) -> bool {
        self.count < self.made_up
    }

    /// Passes the restart marker that must come next.
    #[inline(always)]
    pub(super) fn restart(&mut self) -> Option<()> {
        let [0xff, 0xd0..=0xd7, rest @ ..] = self.rest else { return None };
        *self = Self::new(rest);
        Some(())
    }

    /// `None` if the bits are no word of the code.
    #[inline(always)]
    pub(super) fn coefficient(&mut self, code: &Code) -> Option<Coefficient> {
        // Looking up first lets that overlap with the refill. It is the one step that each coefficient must wait for.
        let mut found = code.quick[(self.window >> (64 - QUICK_BITS)) as usize];
        self.fill();
        if found.bits == 0 {
            let word = code.words[found.value as usize..].iter().find(|word| self.window >> 48 < word.end as u64)?;
            found = word.coefficient(self.window);
        }
        self.window <<= found.bits;
        self.count -= u32::from(found.bits);
        Some(found)
    }

    #[inline(always)]
    fn fill(&mut self) {
        const ONES: u64 = u64::MAX / 0xff;
        let has_no_0xff = |word: &u64| (!word).wrapping_sub(ONES) & word & ONES << 7 == 0;
        if let Some(word) = self.rest.first_chunk().map(|&bytes| u64::from_be_bytes(bytes)).filter(has_no_0xff) {
            // The part of a byte that this adds beyond `count` is added again, to no effect, by the next fill.
            self.window |= word >> self.count;
            self.rest = &self.rest[(!self.count >> 3 & 7) as usize..];
            self.count |= 56;
        } else {
            *self = self.filled_by_bytes();
        }
    }

    #[cold]
    fn filled_by_bytes(mut self) -> Self {
        while self.count < 56 {
            match *self.rest {
                [byte @ 0xff, 0, ref rest @ ..] | [byte @ ..=0xfe, ref rest @ ..] => {
                    self.window |= u64::from(byte) << (56 - self.count);
                    self.rest = rest;
                }
                _ => self.made_up += 8,
            }
            self.count += 8;
        }
        self
    }
}
