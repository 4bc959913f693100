//! Classifies ground surfaces from photos by CNN transfer learning.
