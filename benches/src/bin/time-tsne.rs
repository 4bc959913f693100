//! Times t-SNE for `peers/tsne.py`: `time-tsne ROWS DIMENSIONS OUT`.

use underfoot::report::Tsne;
use underfoot_benches::{read_f32, time};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [rows, dimensions, out] = &arguments[..] else { return Err("expected ROWS DIMENSIONS OUT".into()) };
    let (rows, dimensions) = (read_f32(rows), dimensions.parse()?);
    let map = time(|| Tsne::default().embed(&rows, dimensions))?;
    Ok(std::fs::write(out, Vec::from_iter(map.as_flattened().iter().flat_map(|value| value.to_le_bytes())))?)
}
