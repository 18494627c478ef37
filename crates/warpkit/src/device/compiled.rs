//! A program made ready for one device.

use super::{Job, cuda, profiling::Outline};
use crate::{Error, Result};
use warpkit_ir::{Program, ptx};

/// A launch passes at most 4,096 bytes on sm_75, in slots of 8, and one is for the fault word.
const MOST_PARAMETERS: usize = 4096 / 8 - 1;

pub(crate) struct Compiled {
    pub(super) name: &'static str,
    pub(super) code: Code,
    pub(super) outline: Outline,
    /// What a launch passes after the arguments, in order.
    pub hidden: Vec<Hidden>,
}

/// A parameter that only the kernels that use it are given.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Hidden {
    /// The blocks along each axis.
    Extents,
    /// The address of the stream's [log](super::log).
    Log,
}

pub(super) enum Code {
    Simulated(Box<warpkit_sim::Kernel>),
    Gpu(cuda::Function),
}

impl Job {
    /// Compiles `program` for this job's device. A profile tells kernels apart by `identity`.
    pub(crate) fn compile(
        &self,
        program: &Program,
        hidden: Vec<Hidden>,
        identity: u64,
    ) -> Result<Compiled> {
        Error::within(
            "numbers passed to a kernel",
            program.parameters,
            MOST_PARAMETERS,
        )?;
        Error::within(
            "bytes of shared memory in a block",
            program.shared_bytes,
            self.shared_limit(),
        )?;
        save_ptx(program)?;
        let code = match self.stream().cuda() {
            Some(stream) => Code::Gpu(stream.gpu.load(program)?),
            None => Code::Simulated(warpkit_sim::Kernel::new(program).into()),
        };
        Ok(Compiled {
            name: program.name,
            code,
            outline: Outline::new(program, identity),
            hidden,
        })
    }
}

/// Writes the program's PTX into the folder that `WARPKIT_SAVE_PTX` names, if it is set.
fn save_ptx(program: &Program) -> Result<()> {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    const NAME: &str = "WARPKIT_SAVE_PTX";
    let Some(folder) = std::env::var_os(NAME).filter(|folder| !folder.is_empty()) else {
        return Ok(());
    };
    let text = ptx::print(program);
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&text);
    let file = format!("{}-{hash:016x}.ptx", ptx::entry_name(program));
    std::fs::write(std::path::Path::new(&folder).join(file), text).map_err(|_| Error::Environment {
        name: NAME,
        value: folder.to_string_lossy().into_owned(),
        expected: "a folder that can be written",
    })
}
