//! The systems that cannot sample.
#![allow(missing_docs, reason = "each item is described where it works")]

use std::env::consts::{ARCH, OS};
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use timeit_profile::Profile;

use super::orders::Orders;
use super::refusal::impossible;

pub enum Sampler {}

impl Sampler {
    pub fn start(_: &Orders) -> Result<Self> {
        refuse()
    }

    pub fn id(&self) -> u32 {
        match *self {}
    }

    pub fn attach(&self, _: u32) -> Result<()> {
        match *self {}
    }

    pub fn finish(self, _: &mut Vec<String>) -> Result<(Profile, bool)> {
        match self {}
    }
}

pub fn enlist(_: u32, _: &Path) -> Result<()> {
    refuse()
}

pub fn help(_: &[OsString]) -> Option<Result<ExitCode>> {
    None
}

fn refuse<T>() -> Result<T> {
    Err(impossible(format_args!("it takes Linux on x86-64 or AArch64, and this is {OS} on {ARCH}")))
}
