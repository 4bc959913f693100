//! Lines and cells, borrowed from the file's bytes.

/// The separators that are tried, the least likely to occur by chance first. A space stands for any run of blanks.
pub(crate) const SEPARATORS: [u8; 5] = [b'\t', b';', b'|', b',', b' '];

/// The line at `start`, and where the next one starts. Lines end in LF, CRLF or CR.
pub(crate) fn line_at(bytes: &[u8], start: usize) -> (&[u8], usize) {
    let end = memchr::memchr2(b'\n', b'\r', &bytes[start..]).map_or(bytes.len(), |length| start + length);
    let ending = if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 };
    (&bytes[start..end], bytes.len().min(end + ending))
}

/// Each line, with the place where it starts.
pub(crate) fn lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = Some(next).filter(|start| *start < bytes.len())?;
        let line;
        (line, next) = line_at(bytes, start);
        Some((start, line))
    })
}

pub(crate) fn is_comment(line: &[u8]) -> bool {
    let line = line.trim_ascii_start();
    ["# ", "##", "//", "%", "```"].iter().any(|mark| line.starts_with(mark.as_bytes()))
        || line.first() == Some(&b'#') && line.get(1..3).is_none_or(|word| !word.iter().all(u8::is_ascii_uppercase))
}

/// The cells of a line, without their quotes and surrounding blanks.
pub(crate) fn cells(line: &[u8], separator: u8) -> impl Iterator<Item = &[u8]> {
    let is_separator = move |byte: &u8| *byte == separator || (separator == b' ' && *byte == b'\t');
    let mut rest = Some(if separator == b' ' { line.trim_ascii() } else { line });
    std::iter::from_fn(move || {
        let text = rest?;
        let blanks = text.iter().take_while(|&&byte| byte == b' ' || (byte == b'\t' && separator != b'\t')).count();
        let text = &text[blanks..];
        let mut quoted = false;
        let end = if text.first() == Some(&b'"') {
            text.iter().position(|byte| {
                quoted ^= *byte == b'"';
                !quoted && is_separator(byte)
            })
        } else {
            text.iter().position(is_separator)
        };
        rest = end.map(|end| &text[end + 1..]);
        let cell = text[..end.unwrap_or(text.len())].trim_ascii_end();
        Some(cell.strip_prefix(b"\"").and_then(|cell| cell.strip_suffix(b"\"")).map_or(cell, <[u8]>::trim_ascii))
    })
}
