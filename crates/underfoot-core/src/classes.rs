use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// The names that a classifier chooses from: two or more, sorted and distinct. A class is an index into them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Classes(Vec<String>);

/// Why names do not make a set of classes.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ClassesError {
    /// There is nothing to tell apart.
    #[error("at least two classes are needed, but the labels name {}", .0.first().map_or("none".into(), |name| format!("only {name:?}")))]
    TooFew(Vec<String>),
    /// There are more than [`Classes::MAX`].
    #[error("the labels name {0} classes, and the limit is {max}", max = Classes::MAX)]
    TooMany(usize),
    /// A stored list is not sorted and distinct.
    #[error("the class names are out of order or repeated")]
    Unsorted,
}

impl Classes {
    /// The most classes that a model may have.
    pub const MAX: usize = 1000;

    /// Collects the distinct names, in sorted order.
    pub fn new<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Result<Self, ClassesError> {
        let distinct: BTreeSet<String> = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
        Self::try_from(Vec::from_iter(distinct))
    }

    /// How many classes there are.
    #[expect(clippy::len_without_is_empty, reason = "there are always two or more")]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The names, indexed by class.
    pub fn names(&self) -> &[String] {
        &self.0
    }

    /// The class that has this name.
    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.0.binary_search_by(|known| known.as_str().cmp(name)).ok()
    }
}

impl TryFrom<Vec<String>> for Classes {
    type Error = ClassesError;

    fn try_from(names: Vec<String>) -> Result<Self, ClassesError> {
        match names.len() {
            0 | 1 => Err(ClassesError::TooFew(names)),
            count if count > Self::MAX => Err(ClassesError::TooMany(count)),
            _ if !names.is_sorted_by(|a, b| a < b) => Err(ClassesError::Unsorted),
            _ => Ok(Self(names)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_sorted_and_distinct() {
        let classes = Classes::new(["snow", "ice", "snow"]).unwrap();
        assert_eq!(classes.names(), ["ice", "snow"]);
        assert_eq!((classes.index_of("snow"), classes.index_of("mud")), (Some(1), None));
    }

    #[test]
    fn one_class_is_refused_by_name() {
        assert!(Classes::new(["ice", "ice"]).unwrap_err().to_string().contains("only \"ice\""));
    }
}
