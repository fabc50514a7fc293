//! `render PROFILE OUTPUT…` saves a profile in other formats. A text file's name is its view.

use std::error::Error;
use std::path::PathBuf;

use timeit_core::{Profile, View};

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let profile = Profile::load(paths.next().ok_or("usage: render PROFILE OUTPUT…")?)?;
    for path in paths {
        let view = path.file_stem().and_then(|stem| stem.to_str()?.parse().ok());
        profile.table().view(view.unwrap_or(View::Tree)).save(&path)?;
    }
    Ok(())
}
