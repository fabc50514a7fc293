//! `render PROFILE OUTPUT` saves a profile in another format, through the library.

use std::error::Error;

use timeit_core::Profile;

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let [profile, output] = &paths[..] else { return Err("usage: render PROFILE OUTPUT".into()) };
    Ok(Profile::load(profile)?.save(output)?)
}
