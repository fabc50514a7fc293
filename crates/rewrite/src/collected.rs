//! What a walk collects beside the rewritten code.

use crate::site::Site;

#[derive(Default)]
pub struct Collected {
    pub errors: Vec<syn::Error>,
    /// Present if only the rows are wanted: the sites of closures and async blocks, innermost first.
    pub outlines: Option<Vec<Site>>,
}

impl Collected {
    pub fn outline(&mut self, site: Site) {
        if let Some(outlines) = &mut self.outlines {
            outlines.push(site);
        }
    }
}
