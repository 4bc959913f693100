//! The segments of a baseline JPEG before its scan.

use super::entropy::Code;

pub(super) struct Header<'a> {
    pub(super) size: [usize; 2],
    /// Luma, with one or two blocks each way in a unit of coding, then blue and red with one.
    pub(super) components: [Component; 3],
    /// The units between restart markers, or 0.
    pub(super) restart_interval: usize,
    /// The rest of the file.
    pub(super) scan: &'a [u8],
}

pub(super) struct Component {
    /// Across and down a unit.
    pub(super) blocks: [usize; 2],
    /// The step to which each coefficient was rounded, in zigzag order.
    pub(super) steps: [u8; 64],
    /// For a block's first coefficient, and for the others.
    pub(super) codes: [Code; 2],
}

impl<'a> Header<'a> {
    /// `None` if the file is of any other kind, or broken.
    pub(super) fn read(bytes: &'a [u8]) -> Option<Self> {
        let (mut rest, mut frame, mut restart_interval) = (bytes.get(2..)?, None, 0);
        let (mut steps, mut codes) = ([None; 4], [None; 0x14]);
        let number = |high, low| usize::from(u16::from_be_bytes([high, low]));
        let scan = loop {
            let &[0xff, marker, high, low, ..] = rest else { return None };
            let mut segment;
            (segment, rest) = rest[4..].split_at_checked(number(high, low).checked_sub(2)?)?;
            match marker {
                0xc0 => frame = Some(segment),
                0xc4 => {
                    while let Some((&slot, table)) = segment.split_first() {
                        let (counts, table) = table.split_first_chunk::<16>()?;
                        let symbols;
                        (symbols, segment) = table.split_at_checked(counts.iter().copied().map(usize::from).sum())?;
                        *codes.get_mut(usize::from(slot))? = Some((counts, symbols));
                    }
                }
                0xdb => {
                    while let Some((&slot, table)) = segment.split_first() {
                        let own;
                        (own, segment) = table.split_first_chunk::<64>()?;
                        *steps.get_mut(usize::from(slot))? = Some(*own);
                    }
                }
                0xdd => restart_interval = segment.first_chunk().map(|&[high, low]| number(high, low))?,
                0xda => break segment,
                // Adobe's segment, 0xee, may name another colour space.
                0xe0..=0xed | 0xef | 0xfe => {}
                _ => return None,
            }
        };
        let &[8, h0, h1, w0, w1, 3, 1, sampling, luma_steps, 2, 0x11, blue_steps, 3, 0x11, red_steps] = frame? else {
            return None;
        };
        let (0x11 | 0x12 | 0x21 | 0x22, &[3, 1, luma_codes, 2, blue_codes, 3, red_codes, 0, 63, 0]) = (sampling, scan)
        else {
            return None;
        };
        let halves = |byte: u8| [byte >> 4, byte & 15].map(usize::from);
        let code = |slot: usize| codes.get(slot)?.map(|(counts, symbols)| Code::new(counts, symbols));
        let component = |sampling, steps_slot: u8, code_slots| {
            let [first, others] = halves(code_slots);
            let steps = (*steps.get(usize::from(steps_slot))?)?;
            Some(Component { blocks: halves(sampling), steps, codes: [code(first)?, code(0x10 + others)?] })
        };
        let components = [
            component(sampling, luma_steps, luma_codes)?,
            component(0x11, blue_steps, blue_codes)?,
            component(0x11, red_steps, red_codes)?,
        ];
        Some(Self { size: [number(w0, w1), number(h0, h1)], components, restart_interval, scan: rest })
    }
}
