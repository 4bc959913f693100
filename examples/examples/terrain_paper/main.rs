//! The experiments of Shi et al., "Laplacian Support Vector Machine for Vibration-Based Robotic Terrain
//! Classification", on BorealTC. It prints the tables of docs/terrain-paper.md and draws its figures.
//!
//! ```text
//! cargo run --release --example terrain_paper -- BOREALTC_FOLDER OUT_FOLDER
//! ```

mod figures;
mod tables;
mod trials;

use std::path::Path;

use underfoot_examples::terrain::{BorealTc, Result};

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [folder, out] = &arguments[..] else { return Err("usage: terrain_paper BOREALTC_FOLDER OUT_FOLDER".into()) };
    let trials = trials::Trials::new(&BorealTc::read(folder.as_ref())?)?;
    std::fs::create_dir_all(out)?;

    tables::methods(&trials)?;
    tables::traditional_settings(&trials)?;
    tables::proposed_settings(&trials, 1.0)?;
    tables::proposed_settings(&trials, 16.0)?;
    for (name, draw) in [
        ("tsne", figures::maps as fn(_) -> _),
        ("confusion", figures::confusions),
        ("ls1", figures::accuracy_with_random_labels),
        ("ls2", figures::accuracy_with_clustered_labels),
    ] {
        let path = Path::new(out).join(format!("terrain-paper-{name}.svg"));
        std::fs::write(&path, draw(&trials)?.as_str())?;
        eprintln!("wrote {}", path.display());
    }
    Ok(())
}
