//! JPEG, PNG, WebP and BMP to pixels. The format is told from the content, never from the name.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits};
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, JpegScale};

use super::frame::{Layout, check_pixels};
use super::jpeg::decode_reduced;
use super::view::Turn;
use super::{Frame, MAX_PIXELS, PixelFormat};

type Failure = Box<dyn std::error::Error>;

/// Decodes a file's bytes into `pixels`.
///
/// `surplus` is given the upright width and height, and says how many times larger than needed that is. A JPEG is
/// then decoded at a fraction of its size.
pub(super) fn decode<'a>(
    bytes: &[u8],
    pixels: &'a mut Vec<u8>,
    surplus: impl Fn([usize; 2]) -> f64,
) -> Result<(Frame<'a>, Turn), Failure> {
    let ([width, height], turn) = match format_of(bytes)? {
        ImageFormat::Jpeg => decode_jpeg(bytes, pixels, surplus)?,
        format => {
            let (decoder, size, turn) = open_other(bytes, format)?;
            *pixels = DynamicImage::from_decoder(decoder)?.into_rgb8().into_raw();
            (size, turn)
        }
    };
    let layout = Layout { width, height, stride: 3 * width, format: PixelFormat::Rgb };
    Ok((Frame { bytes: pixels, layout }, turn))
}

/// The upright width and height, from the header alone.
pub(super) fn upright_size(bytes: &[u8]) -> Result<[usize; 2], Failure> {
    Ok(match format_of(bytes)? {
        ImageFormat::Jpeg => open_jpeg(bytes).map(|(_, size, turn)| turn.swap(size))?,
        format => open_other(bytes, format).map(|(_, size, turn)| turn.swap(size))?,
    })
}

fn format_of(bytes: &[u8]) -> Result<ImageFormat, Failure> {
    match image::guess_format(bytes) {
        Ok(format @ (ImageFormat::Jpeg | ImageFormat::Png | ImageFormat::WebP | ImageFormat::Bmp)) => Ok(format),
        _ if bytes.is_empty() => Err("it is empty".into()),
        _ => Err("it is not a JPEG, PNG, WebP or BMP image".into()),
    }
}

fn open_other(bytes: &[u8], format: ImageFormat) -> Result<(impl ImageDecoder, [usize; 2], Turn), Failure> {
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = Limits::default();
    limits.max_alloc = Some(8 * MAX_PIXELS);
    reader.limits(limits);
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    check_pixels(width as usize, height as usize)?;
    let turn = turn_of(decoder.exif_metadata()?.as_ref());
    Ok((decoder, [width as usize, height as usize], turn))
}

/// Many WebP files keep the prefix that EXIF data has in a JPEG.
fn turn_of(exif: Option<&Vec<u8>>) -> Turn {
    let exif = exif.map(|exif| exif.strip_prefix(b"Exif\0\0").unwrap_or(exif));
    exif.and_then(Orientation::from_exif_chunk).map(Turn::from).unwrap_or_default()
}

type Jpeg<'a> = JpegDecoder<ZCursor<&'a [u8]>>;

fn open_jpeg(bytes: &[u8]) -> Result<(Jpeg<'_>, [usize; 2], Turn), Failure> {
    let options = DecoderOptions::default().set_strict_mode(false).set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers()?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    check_pixels(width, height)?;
    let turn = turn_of(decoder.exif());
    Ok((decoder, [width, height], turn))
}

fn decode_jpeg(
    bytes: &[u8],
    pixels: &mut Vec<u8>,
    surplus: impl Fn([usize; 2]) -> f64,
) -> Result<([usize; 2], Turn), Failure> {
    let (mut decoder, size, turn) = open_jpeg(bytes)?;
    // The decoder's reduction is a box filter. Leaving a factor of two to the resize keeps fine texture as it would
    // be from a raw frame. A half is no quicker than the whole.
    let scales = [(16.0, JpegScale::Eighth), (8.0, JpegScale::Quarter)];
    let scale = scales.into_iter().find(|&(least, _)| surplus(turn.swap(size)) >= least).map(|(_, scale)| scale);
    decoder.set_options(decoder.options().jpeg_set_scale(scale));
    // Otherwise the missing part of a cut-off file comes back grey, with no error.
    decoder.set_incremental_mode(true);
    let (width, height) = decoder.output_dimensions().unwrap_or_default();
    pixels.resize(3 * width * height, 0);
    let side = scale.map(|scale| 8 / scale.denominator());
    if side.and_then(|side| decode_reduced(bytes, side, [width, height], pixels.as_chunks_mut().0)).is_some() {
        return Ok(([width, height], turn));
    }
    match decoder.decode_into(pixels) {
        Ok(()) => Ok(([width, height], turn)),
        Err(error) if error.is_recoverable_eof() => Err("it is cut short".into()),
        Err(error) => Err(error.into()),
    }
}
