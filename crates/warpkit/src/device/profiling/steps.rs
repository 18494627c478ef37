//! The steps of a GPU's graph, which a profiled replay runs one by one to time each kernel.

use super::{KernelLaunch, is_on};
use crate::{
    Result,
    device::{
        Compiled, Job, Region,
        arguments::Use,
        cuda::{CudaStream, GraphExec},
        lock,
    },
};

/// One node of a graph, which keeps its memory alive.
pub(in crate::device) enum GpuStep {
    Launch {
        kernel: &'static Compiled,
        call: &'static str,
        blocks: u32,
        slots: Vec<u64>,
        uses: Vec<Use>,
    },
    Zero(Region),
    Copy {
        to: Region,
        from: Region,
    },
}

impl Job {
    /// Enqueues a launch that is captured, or profiled, or both.
    #[cold]
    pub(in crate::device) fn launch_observed(
        &self,
        stream: &CudaStream,
        launch: &KernelLaunch,
    ) -> Result<()> {
        let device = self.stream().kind();
        if !self.is_captured() {
            return stream.launch_profiled(device, launch);
        }
        stream.launch(launch.kernel, launch.blocks, launch.slots, true)?;
        let is_own = self.keep_step(GpuStep::Launch {
            kernel: launch.kernel,
            call: launch.call,
            blocks: launch.blocks,
            slots: launch.slots.to_vec(),
            uses: launch.uses.to_vec(),
        });
        match is_own || !is_on() {
            true => Ok(()),
            false => stream.record_untimed(device, launch),
        }
    }

    /// Notes a step of a captured job. False if the capture is the caller's own.
    #[cold]
    pub(in crate::device) fn keep_step(&self, step: GpuStep) -> bool {
        let mut recording = lock(&self.stream().0.recording);
        let steps = recording.as_mut().map(|it| &mut it.gpu_steps);
        steps.map(|steps| steps.push(step)).is_some()
    }

    #[cold]
    pub(in crate::device) fn replay_profiled(
        &self,
        stream: &CudaStream,
        graph: &GraphExec,
        steps: &[GpuStep],
    ) -> Result<()> {
        // The caller may have put work of their own on the captured stream.
        let knows_all = graph.nodes == steps.len();
        if !knows_all {
            stream.replay(graph)?;
        }
        for step in steps {
            match step {
                &GpuStep::Launch {
                    kernel,
                    call,
                    blocks,
                    ref slots,
                    ref uses,
                } => {
                    let launch = KernelLaunch {
                        kernel,
                        call,
                        blocks,
                        slots,
                        uses,
                    };
                    match knows_all {
                        true => stream.launch_profiled(self.stream().kind(), &launch)?,
                        false => stream.record_untimed(self.stream().kind(), &launch)?,
                    }
                }
                &GpuStep::Zero(region) if knows_all => stream.zero(region)?,
                &GpuStep::Copy { to, from } if knows_all => stream.copy(to, from)?,
                GpuStep::Zero(_) | GpuStep::Copy { .. } => {}
            }
        }
        Ok(())
    }
}
