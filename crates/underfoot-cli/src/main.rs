//! The `underfoot` command line. Data goes to stdout, progress and notes to stderr.
//! Exit 1 is bad input, 2 is bad usage, and 3 is a model that no longer fits.

#![forbid(unsafe_code)]

#[cfg(all(feature = "terrain", feature = "surface"))]
mod camera;
#[cfg(feature = "terrain")]
mod log;
mod model;
mod output;
#[cfg(feature = "surface")]
mod surface;
#[cfg(feature = "terrain")]
mod terrain;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// Tells a mobile robot what ground it is on, from its IMU, its camera or both.
#[derive(Parser)]
#[command(name = "underfoot", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Looks into recorded logs
    #[cfg(feature = "terrain")]
    #[command(subcommand)]
    Log(Box<log::Command>),
    /// Looks into model files
    #[command(subcommand)]
    Model(Box<model::Command>),
    /// Classifies terrain from IMU vibration
    #[cfg(feature = "terrain")]
    #[command(subcommand)]
    Terrain(Box<terrain::Command>),
    /// Classifies surfaces from photos
    #[cfg(feature = "surface")]
    #[command(subcommand)]
    Surface(Box<surface::Command>),
}

fn run() -> anyhow::Result<()> {
    let mut definition = Cli::command();
    let matches = definition.get_matches_mut();
    // As one of the pool, this thread never sleeps while another takes over its work and its cache.
    rayon::ThreadPoolBuilder::new().use_current_thread().build_global()?;
    match Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit()).command {
        #[cfg(feature = "terrain")]
        Command::Log(command) => log::run(*command),
        Command::Model(command) => model::run(*command),
        #[cfg(feature = "terrain")]
        Command::Terrain(command) => {
            let terrain = definition.find_subcommand("terrain").unwrap_or(&definition);
            let typed = matches.subcommand().and_then(|(_, terrain)| terrain.subcommand());
            terrain::run(*command, &terrain::Typed { terrain, matches: typed.map_or(&matches, |(_, own)| own) })
        }
        #[cfg(feature = "surface")]
        Command::Surface(command) => surface::run(*command),
    }
}

fn main() -> ExitCode {
    match run() {
        #[cfg(feature = "terrain")]
        Err(error) if error.is::<terrain::NoLongerFits>() => {
            output::note(error);
            ExitCode::from(3)
        }
        Err(error) if !output::is_closed_pipe(&error) => {
            output::note(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
