//! The machine that the command runs on.

/// The memory that it can take without swapping, and within the limit of its container.
pub fn free_bytes() -> usize {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let in_container = (system.cgroup_limits()).map(|it| it.total_memory.saturating_sub(it.rss));
    in_container
        .unwrap_or(u64::MAX)
        .min(system.available_memory()) as usize
}
