//! The one file format for every kind of model.
//!
//! | Bytes | Field, little-endian |
//! |---|---|
//! | 8 | `UNDRFOOT` |
//! | 4 | Format version |
//! | 4 | [`Kind`] |
//! | 8 | Length of the payload |
//! | any | The model, in [postcard](https://docs.rs/postcard)'s wire format |
//! | 4 | CRC-32 of all that comes before |

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The format version that this release writes.
pub const VERSION: u32 = 1;
/// The largest payload that is written or read: 2 GiB.
pub const MAX_BYTES: u64 = 2 << 30;

const MAGIC: &[u8; 8] = b"UNDRFOOT";
const HEADER_BYTES: usize = 24;
const CHECKSUM_BYTES: usize = 4;

/// What a file holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A vibration classifier.
    Terrain = 1,
    /// A photo classifier.
    Surface = 2,
    /// A photo classifier's unfinished training.
    Checkpoint = 3,
}

fn kind_name(code: u32) -> &'static str {
    match code {
        1 => "a terrain (vibration) model",
        2 => "a surface (photo) model",
        3 => "a training checkpoint",
        _ => "a kind of model from a newer release",
    }
}

/// Why a model could not be saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModelFileError {
    /// The file could not be read or written.
    #[error("{}: {error}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        error: io::Error,
    },
    /// The file does not start as a model does.
    #[error("this is not an underfoot model file")]
    NotAModel,
    /// A later release wrote the file.
    #[error("the model has format version {0}, and this release reads up to {VERSION}: upgrade underfoot")]
    Newer(u32),
    /// The file holds another kind of model.
    #[error("the file holds {}, not {}", kind_name(*found), kind_name(*expected as u32))]
    WrongKind {
        /// The kind asked for.
        expected: Kind,
        /// The code of the kind in the file.
        found: u32,
    },
    /// The file is shorter than its header says.
    #[error("the model file is cut short: it has {found} of {expected} bytes")]
    Cut {
        /// The whole file's length.
        expected: usize,
        /// The length found.
        found: usize,
    },
    /// The checksum does not match.
    #[error("the model file was altered or damaged: its checksum does not match")]
    Altered,
    /// The payload is over [`MAX_BYTES`].
    #[error("the model takes {0} bytes, and the limit is {MAX_BYTES}")]
    TooLarge(u64),
    /// The parts of the model do not fit together.
    #[error("the model is not valid: {0}")]
    Invalid(String),
}

/// A value that goes into a model file.
pub trait Stored: Serialize + DeserializeOwned {
    /// What the file is marked as.
    const KIND: Kind;

    /// Checks that the parts fit together and are finite. It runs before saving and after loading.
    fn check(&self) -> Result<(), String>;
}

/// The bytes of a model file.
pub fn to_bytes<M: Stored>(model: &M) -> Result<Vec<u8>, ModelFileError> {
    model.check().map_err(ModelFileError::Invalid)?;
    let header = [&MAGIC[..], &VERSION.to_le_bytes(), &(M::KIND as u32).to_le_bytes(), &[0; 8]].concat();
    let mut bytes = postcard::to_extend(model, header).map_err(invalid)?;
    let length = within_limit((bytes.len() - HEADER_BYTES) as u64)?;
    bytes[16..HEADER_BYTES].copy_from_slice(&length.to_le_bytes());
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Ok(bytes)
}

/// Reads a model from the bytes of its file, as from `include_bytes!`.
pub fn from_bytes<M: Stored>(bytes: &[u8]) -> Result<M, ModelFileError> {
    let expected = file_length(bytes, M::KIND)?;
    if bytes.len() < expected {
        return Err(ModelFileError::Cut { expected, found: bytes.len() });
    }
    let (body, checksum) = bytes.split_at(expected - CHECKSUM_BYTES);
    if checksum != crc32fast::hash(body).to_le_bytes() {
        return Err(ModelFileError::Altered);
    }
    let model: M = postcard::from_bytes(&body[HEADER_BYTES..]).map_err(invalid)?;
    model.check().map_err(ModelFileError::Invalid)?;
    Ok(model)
}

/// Writes a model file in one step: a crash or a full disk leaves the old file whole.
pub fn save<M: Stored>(model: &M, path: impl AsRef<Path>) -> Result<(), ModelFileError> {
    crate::write_atomically(&path, &to_bytes(model)?).map_err(io_error(path.as_ref()))
}

/// Reads a model file. One of the wrong kind, version or size is refused from its header alone.
pub fn load<M: Stored>(path: impl AsRef<Path>) -> Result<M, ModelFileError> {
    let path = path.as_ref();
    let file = File::open(path).map_err(io_error(path))?;
    let mut bytes = Vec::new();
    (&file).take(HEADER_BYTES as u64).read_to_end(&mut bytes).map_err(io_error(path))?;
    let length = file_length(&bytes, M::KIND)?;
    file.take(length as u64).read_to_end(&mut bytes).map_err(io_error(path))?;
    from_bytes(&bytes)
}

/// Checks the header, and returns the length of the whole file that it describes.
fn file_length(bytes: &[u8], kind: Kind) -> Result<usize, ModelFileError> {
    if !bytes.starts_with(MAGIC) {
        return Err(ModelFileError::NotAModel);
    }
    let cut = ModelFileError::Cut { expected: HEADER_BYTES, found: bytes.len() };
    let header: &[u8; HEADER_BYTES] = bytes.first_chunk().ok_or(cut)?;
    let word = |at: usize| u32::from_le_bytes(std::array::from_fn(|byte| header[at + byte]));
    let (version, found, length) = (word(8), word(12), u64::from(word(16)) | u64::from(word(20)) << 32);
    if version > VERSION {
        return Err(ModelFileError::Newer(version));
    }
    if found != kind as u32 {
        return Err(ModelFileError::WrongKind { expected: kind, found });
    }
    Ok(HEADER_BYTES + within_limit(length)? as usize + CHECKSUM_BYTES)
}

fn within_limit(length: u64) -> Result<u64, ModelFileError> {
    if length > MAX_BYTES { Err(ModelFileError::TooLarge(length)) } else { Ok(length) }
}

fn invalid(error: postcard::Error) -> ModelFileError {
    ModelFileError::Invalid(error.to_string())
}

fn io_error(path: &Path) -> impl Fn(io::Error) -> ModelFileError {
    move |error| ModelFileError::Io { path: path.to_owned(), error }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Weights(Vec<f64>);

    impl Stored for Weights {
        const KIND: Kind = Kind::Terrain;

        fn check(&self) -> Result<(), String> {
            self.0.iter().all(|weight| weight.is_finite()).then_some(()).ok_or("a weight is not finite".into())
        }
    }

    fn with_byte(at: usize, value: u8) -> ModelFileError {
        let mut bytes = to_bytes(&Weights(vec![1.0])).unwrap();
        bytes[at] = value;
        from_bytes::<Weights>(&bytes).unwrap_err()
    }

    #[test]
    fn floats_survive_exactly_and_non_finite_ones_are_refused() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let weights = Weights(vec![117.633_311_394_000_17, f64::MIN_POSITIVE]);
        save(&weights, &file).unwrap();
        assert!(matches!(save(&Weights(vec![f64::NAN]), &file), Err(ModelFileError::Invalid(_))));
        assert_eq!(load::<Weights>(&file).unwrap(), weights);
    }

    #[test]
    fn each_fault_has_its_own_error() {
        assert!(matches!(with_byte(0, b'x'), ModelFileError::NotAModel));
        assert!(matches!(with_byte(8, 2), ModelFileError::Newer(2)));
        assert!(matches!(with_byte(12, 2), ModelFileError::WrongKind { found: 2, .. }));
        assert!(matches!(with_byte(17, 1), ModelFileError::Cut { .. }));
        assert!(matches!(with_byte(23, 1), ModelFileError::TooLarge(_)));
        assert!(matches!(with_byte(26, 1), ModelFileError::Altered));
    }

    #[test]
    fn every_cut_and_every_flipped_bit_is_caught() {
        let bytes = to_bytes(&Weights(vec![1.0, 2.0])).unwrap();
        for at in 0..bytes.len() {
            assert!(from_bytes::<Weights>(&bytes[..at]).is_err());
            for bit in 0..8 {
                let mut altered = bytes.clone();
                altered[at] ^= 1 << bit;
                assert!(from_bytes::<Weights>(&altered).is_err());
            }
        }
        assert!(matches!(from_bytes::<Weights>(&[&bytes[..], b"\n"].concat()), Err(ModelFileError::Altered)));
    }
}
