//! What each variable is known to hold on the path being traced, so that constants survive `let mut`.

use std::rc::Rc;
use warpkit_ir::Operand;

const CHUNK: usize = 32;

/// Copied at every branch, so paths share the chunks that they have not written.
#[derive(Clone, Default)]
pub(super) struct Known(Vec<Option<Rc<[Option<Operand>; CHUNK]>>>);

impl Known {
    pub fn get(&self, variable: usize) -> Option<Operand> {
        self.0.get(variable / CHUNK)?.as_ref()?[variable % CHUNK]
    }

    pub fn set(&mut self, variable: usize, value: Operand) {
        if self.0.len() <= variable / CHUNK {
            self.0.resize(variable / CHUNK + 1, None);
        }
        Rc::make_mut(self.0[variable / CHUNK].get_or_insert_default())[variable % CHUNK] =
            Some(value);
    }

    pub fn forget(&mut self, variable: usize) {
        if let Some(Some(chunk)) = self.0.get_mut(variable / CHUNK) {
            Rc::make_mut(chunk)[variable % CHUNK] = None;
        }
    }

    /// Adds facts that hold on this path too.
    pub fn learn(&mut self, facts: &Self) {
        self.0.resize(self.0.len().max(facts.0.len()), None);
        for (mine, theirs) in self.0.iter_mut().zip(&facts.0) {
            match (mine.as_mut(), theirs) {
                (Some(mine), Some(theirs)) => {
                    for (mine, theirs) in Rc::make_mut(mine).iter_mut().zip(theirs.iter()) {
                        *mine = theirs.or(*mine);
                    }
                }
                (None, _) => mine.clone_from(theirs),
                (_, None) => {}
            }
        }
    }

    /// Keeps what also holds on another path.
    pub fn meet(&mut self, other: &Self) {
        self.0.truncate(other.0.len());
        for (mine, theirs) in self.0.iter_mut().zip(&other.0) {
            match (mine.as_mut(), theirs) {
                (Some(mine), Some(theirs)) if Rc::ptr_eq(mine, theirs) => {}
                (Some(mine), Some(theirs)) => {
                    for (mine, theirs) in Rc::make_mut(mine).iter_mut().zip(theirs.iter()) {
                        mine.take_if(|mine| Some(*mine) != *theirs);
                    }
                }
                _ => *mine = None,
            }
        }
    }
}
