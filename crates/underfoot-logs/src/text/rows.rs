//! Turns the rows of a text file into numbers, a block at a time and in parallel.

use std::io::Read;

use rayon::prelude::*;

use super::cells::{cells, is_comment, line_at};
use super::check_columns::{Columns, RowTags};
use super::clock::{Clock, Reading};
use super::layout::Layout;
use super::number::{Decimal, is_missing, scan_f32};
use crate::error::{BadRow, Problem, quote};

/// How much of a file is read at once. It stays in cache until it is parsed.
const BLOCK: usize = 1 << 20;
const LONGEST_LINE: usize = 8 << 20;
/// How much of a block one task takes.
const PIECE: usize = 64 << 10;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Role {
    Unused,
    /// The column is the channel with this index.
    Value(usize),
    Time(Reading),
}

/// How to read each row.
pub(super) struct RowReader {
    separator: u8,
    mark: u8,
    least_cells: usize,
    titles: Vec<String>,
    /// The column of each channel.
    columns: Vec<usize>,
    first_remainder: usize,
    clock: Vec<(usize, Reading)>,
    tags: Option<RowTags>,
    /// Each column's one role. Empty if a column has two, or rows are picked by their tag.
    roles: Vec<Role>,
    start_ns: i128,
}

/// The rows of a stretch of a file that hold any value.
#[derive(Default)]
pub(super) struct Rows {
    pub(super) times: Vec<f64>,
    pub(super) values: Vec<f32>,
    pub(super) lines: usize,
    pub(super) bad_rows: usize,
    pub(super) first_bad: Option<BadRow>,
}

impl Rows {
    /// Moves the rows that follow these onto their end.
    fn take_from(&mut self, next: &mut Self) {
        self.times.append(&mut next.times);
        self.values.append(&mut next.values);
        if let Some(bad) = next.first_bad.take() {
            self.first_bad.get_or_insert(BadRow { line: self.lines + bad.line, ..bad });
        }
        self.lines += std::mem::take(&mut next.lines);
        self.bad_rows += std::mem::take(&mut next.bad_rows);
    }
}

/// Adds a block of bytes, or as many as it takes to hold `least` line ends, and returns how many are whole lines.
pub(super) fn fill(source: &mut impl Read, block: &mut Vec<u8>, least: usize) -> Result<usize, Problem> {
    loop {
        block.reserve(BLOCK);
        if source.take(BLOCK as u64).read_to_end(block)? < BLOCK {
            return Ok(block.len());
        }
        // A CR at the very end may be half of a CRLF.
        let ends = || memchr::memchr2_iter(b'\n', b'\r', block.strip_suffix(b"\r").unwrap_or(block));
        if ends().nth(least - 1).is_some() || block.len() >= LONGEST_LINE {
            let too_long = Problem::TooLarge { what: "a line", limit: LONGEST_LINE, unit: "bytes" };
            return ends().next_back().map(|last| last + 1).ok_or(too_long);
        }
    }
}

impl RowReader {
    pub(super) fn new(layout: &Layout<'_>, columns: &Columns, clock: &Clock, start_ns: i128) -> Self {
        let mut roles = vec![Role::Unused; layout.titles.len()];
        let values = columns.channels.iter().enumerate().map(|(channel, (_, column))| (*column, Role::Value(channel)));
        let mut uses = values.chain(clock.parts.iter().map(|&(column, reading)| (column, Role::Time(reading))));
        if uses.any(|(column, role)| std::mem::replace(&mut roles[column], role) != Role::Unused)
            || columns.tags.is_some()
        {
            roles.clear();
        }
        while roles.len() > layout.least_cells && roles.last() == Some(&Role::Unused) {
            roles.pop();
        }
        Self {
            separator: layout.separator,
            mark: layout.mark,
            least_cells: layout.least_cells,
            titles: layout.titles.clone(),
            columns: columns.channels.iter().map(|(_, column)| *column).collect(),
            first_remainder: columns.first_remainder,
            clock: clock.parts.clone(),
            tags: columns.tags.clone(),
            roles,
            start_ns,
        }
    }

    /// Reads `block[lines]`, which are whole lines, and then the rest of `source`.
    pub(super) fn read_all(
        &self,
        mut source: impl Read + Send,
        mut block: Vec<u8>,
        mut lines: std::ops::Range<usize>,
        rows: &mut Rows,
    ) -> Result<(), Problem> {
        let (mut next, mut parts, mut earlier) = (Vec::new(), Vec::new(), Vec::new());
        while !lines.is_empty() {
            let pieces = pieces(&block[lines.clone()]);
            parts.resize_with(pieces.len(), Rows::default);
            next.clear();
            next.extend_from_slice(&block[lines.end..]);
            // While one block is parsed, the rows of the one before are collected and the next is read.
            let mut move_on = |rows: &mut Rows| {
                earlier.iter_mut().for_each(|part| rows.take_from(part));
                fill(&mut source, &mut next, 1)
            };
            let whole = if lines.len() < BLOCK / 2 || rayon::current_num_threads() == 1 {
                move_on(rows).inspect(|_| self.read_lines(&block[lines], rows))
            } else {
                let read = || pieces.par_iter().zip(&mut parts).for_each(|(piece, part)| self.read_lines(piece, part));
                rayon::join(|| move_on(rows), read).0
            };
            lines = 0..whole?;
            Problem::check_size(rows.times.len(), self.columns.len())?;
            std::mem::swap(&mut block, &mut next);
            std::mem::swap(&mut parts, &mut earlier);
        }
        earlier.iter_mut().for_each(|part| rows.take_from(part));
        Problem::check_size(rows.times.len(), self.columns.len())
    }

    pub(super) fn read_lines(&self, bytes: &[u8], rows: &mut Rows) {
        let (mut at, mut row, mut scratch) = (0, vec![f32::NAN; self.columns.len()], Vec::new());
        while at < bytes.len() {
            rows.lines += 1;
            let stamp;
            (stamp, at) = match self.plain_row(bytes, at, &mut row) {
                Some((stamp, next)) => (Ok(Some(stamp)), next),
                None => {
                    let (line, next) = line_at(bytes, at);
                    (self.any_row(line, &mut scratch, &mut row), next)
                }
            };
            let stamp = stamp.unwrap_or_else(|reason| {
                rows.bad_rows += 1;
                rows.first_bad.get_or_insert(BadRow { line: rows.lines, reason });
                // Where rows are the clock, a damaged one still takes its turn.
                row.fill(f32::NAN);
                self.clock.is_empty().then_some(0)
            });
            let has_value = || self.clock.is_empty() || row.iter().any(|value| !value.is_nan());
            if let Some(stamp) = stamp.filter(|_| has_value()) {
                let nanos = stamp - self.start_ns;
                rows.times.push(i64::try_from(nanos).map_or_else(|_| far_away(nanos), |nanos| nanos as f64) / 1e9);
                // Copied one by one: a wide load of values that were just stored singly would stall.
                row.iter().for_each(|&value| rows.values.push(value));
            }
        }
    }

    /// The quick way through a row with no words in place of numbers and no other surprises. Returns its stamp
    /// and where the next line starts.
    #[inline(always)]
    fn plain_row(&self, bytes: &[u8], mut at: usize, row: &mut [f32]) -> Option<(i128, usize)> {
        let mark = if self.separator == b',' { b'.' } else { self.mark };
        let is_end = |byte: &u8| *byte == self.separator || matches!(byte, b'\n' | b'\r' | b'"');
        let (mut stamp, mut end) = (0, self.separator);
        if self.roles.is_empty() || !matches!(self.roles[0], Role::Time(Reading::Number(_))) && is_odd(&bytes[at..]) {
            return None;
        }
        for role in &self.roles {
            if end != self.separator {
                return None;
            }
            let mut quoted = false;
            if matches!(bytes.get(at), Some(b' ' | b'"')) {
                at += bytes[at..].iter().position(|&byte| byte != b' ')?;
                quoted = bytes[at] == b'"';
                at += usize::from(quoted);
            }
            match *role {
                Role::Value(channel) => match scan_f32(bytes, at, mark) {
                    Some(found) => (row[channel], at) = found,
                    None if self.clock.is_empty() || self.separator == b' ' => return None,
                    None => row[channel] = f32::NAN,
                },
                Role::Time(Reading::Number(unit)) => {
                    let (number, next) = Decimal::scan(bytes, at, mark)?;
                    (stamp, at) = (stamp + number.to_nanos(unit)?, next);
                }
                Role::Time(reading) => {
                    let length =
                        memchr::memchr3(if quoted { b'"' } else { self.separator }, b'\n', b'\r', bytes.get(at..)?)?;
                    (stamp, at) = (stamp + reading.nanos(&bytes[at..at + length], mark)?, at + length);
                }
                Role::Unused => at += bytes.get(at..)?.iter().position(is_end)?,
            }
            if quoted {
                at += bytes.get(at).filter(|&&byte| byte == b'"').map(|_| 1)?;
            }
            end = *bytes.get(at)?;
            at += 1;
        }
        while end == self.separator {
            end = *bytes.get(at)?;
            at += 1;
        }
        match end {
            b'\n' => Some((stamp, at)),
            b'\r' => Some((stamp, at + usize::from(bytes.get(at) == Some(&b'\n')))),
            _ => None,
        }
    }

    /// Reads any line. Gives no stamp for a line that is not data, and a reason for one that is damaged.
    fn any_row<'a>(&self, line: &'a [u8], all: &mut Vec<&'a [u8]>, row: &mut [f32]) -> Result<Option<i128>, String> {
        all.clear();
        all.extend(cells(line, self.separator));
        let is_header_again = || all.iter().zip(&self.titles).take(2).all(|(cell, title)| title.as_bytes() == *cell);
        if all.iter().all(|cell| cell.is_empty()) || is_comment(line) || is_header_again() {
            return Ok(None);
        }
        let cell = |column: usize| all.get(column).copied().unwrap_or_default();
        // The channels that a tagged row holds: the gyroscope's come second.
        let mut held = 0..row.len();
        if let Some(tags) = &self.tags {
            let axes = self.columns.iter().skip(1).position(|column| *column == self.columns[0]).map(|last| last + 1);
            match axes.filter(|_| tags.gyro.is_some()) {
                Some(axes) if tags.gyro.as_deref() == Some(cell(tags.column)) => held = axes..2 * axes,
                _ if tags.accel != cell(tags.column) => return Ok(None),
                axes => held = 0..axes.unwrap_or(row.len()),
            }
        }
        if let [cell] = all[..]
            && self.least_cells > 1
        {
            return Err(format!("{} is not a whole row", quote(cell)));
        } else if all.len() < self.least_cells || all.iter().skip(self.titles.len()).any(|cell| !cell.is_empty()) {
            return Err(format!("it has {} cells, but there are {} columns", all.len(), self.titles.len()));
        }
        let unreadable =
            |column, kind| format!("{} in column {:?} is not {kind}", quote(cell(column)), self.titles[column]);
        for (channel, (value, &column)) in row.iter_mut().zip(&self.columns).enumerate() {
            *value = match Decimal::parse(cell(column), self.mark) {
                _ if !held.contains(&channel) => f32::NAN,
                Some(number) if channel < self.first_remainder => number.to_f32(),
                Some(number) => (number.to_f64() - f64::from(number.to_f32())) as f32,
                None if is_missing(cell(column)) => f32::NAN,
                None => return Err(unreadable(column, "a number")),
            };
        }
        if !self.clock.is_empty() && row.iter().all(|value| value.is_nan()) {
            return Ok(None);
        }
        let part = |&(column, reading): &(usize, Reading)| {
            reading.nanos(cell(column), self.mark).ok_or_else(|| unreadable(column, "a time"))
        };
        self.clock.iter().map(part).sum::<Result<i128, String>>().map(Some)
    }
}

/// Whether a line starts as a comment might.
fn is_odd(line: &[u8]) -> bool {
    line.trim_ascii_start().first().is_none_or(|byte| b"#/%`".contains(byte))
}

/// Converting 128 bits is slow, so it is kept out of the loop.
#[cold]
#[inline(never)]
fn far_away(nanos: i128) -> f64 {
    nanos as f64
}

fn pieces(mut bytes: &[u8]) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    while !bytes.is_empty() {
        let piece;
        (piece, bytes) = bytes.split_at(line_at(bytes, PIECE.min(bytes.len())).1);
        pieces.push(piece);
    }
    pieces
}
