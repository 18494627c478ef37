//! The program's tables.

use super::{Admitted, Kind, Request};

/// Constant memory.
#[derive(Debug)]
pub struct ConstantMemory {
    /// In words of the widest alignment that an access needs.
    contents: Vec<u128>,
    len: usize,
}

impl ConstantMemory {
    pub fn new(bytes: &[u8]) -> Self {
        let word = |chunk: &[u8]| {
            u128::from_ne_bytes(std::array::from_fn(|at| {
                chunk.get(at).copied().unwrap_or(0)
            }))
        };
        Self {
            contents: bytes.chunks(size_of::<u128>()).map(word).collect(),
            len: bytes.len(),
        }
    }

    /// Checks an access. The result must be used while this memory lives.
    pub fn admit<'r>(&self, request: &'r Request) -> Result<Admitted<'r>, String> {
        let is_bad = |lane| {
            request.kind != Kind::Load
                || !request.is_aligned(lane)
                || request.range(lane).end > self.len
        };
        let Some(lane) = request.lanes.search(is_bad) else {
            // SAFETY: each lane's bytes are aligned and lie within `contents`, and are only read.
            return Ok(unsafe {
                Admitted::shared(request, self.contents.as_ptr().expose_provenance())
            });
        };
        let access = format!(
            "{} at offset {} of constant memory",
            request.describe(lane),
            request.address(lane)
        );
        Err(if request.kind != Kind::Load {
            format!("{access}, which allows only plain loads")
        } else if request.is_aligned(lane) {
            format!("out of bounds: {access}, which has {} bytes", self.len)
        } else {
            request.misaligned(&access)
        })
    }
}
