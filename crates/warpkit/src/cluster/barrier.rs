//! A cluster's one barrier.

use crate::{Value, block, device, sync::cluster::*};

/// A thread's arrival at its cluster's barrier, which lets it wait. See [`arrive`].
#[derive(Value)]
#[must_use = "pass it to `cluster::wait`"]
pub struct Arrival(());

/// Waits for all threads of the cluster, and lets each see what the others have written. See
/// [`map_shared`](super::map_shared) for an example.
#[device]
#[track_caller]
pub fn sync() {
    wait(arrive());
}

/// The first half of [`sync`]: tells the cluster that this thread has come this far, and goes on.
///
/// Every thread must then [`wait`]. One that arrives again first waits for its earlier arrival.
///
/// ```
/// use warpkit::{cluster, prelude::*};
///
/// #[kernel]
/// fn reverse(slots: &mut [usize], out: &mut [usize]) {
///     let me = cluster::thread_index();
///     slots[me] = me;
///     let arrival = cluster::arrive();
///     let opposite = cluster::thread_count() - 1 - me; // needs nothing from the others
///     cluster::wait(arrival);
///     out[me] = slots[opposite];
/// }
///
/// let device = Device::auto()?;
/// let blocks = if device.has_clusters() { 2 } else { 1 };
/// let (mut slots, mut out) = (device.zeros(4)?, device.zeros(4)?);
/// reverse(&mut slots, &mut out).blocks(blocks).cluster(blocks).threads(4 / blocks).launch()?;
/// assert_eq!(out.to_vec()?, [3, 2, 1, 0]);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[device]
#[track_caller]
pub fn arrive() -> Arrival {
    if block_count() > 1 {
        catch_up();
        cluster_arrive();
        owes_wait().set(1);
    }
    Arrival(())
}

/// As [`arrive`], but the others need not see what this thread has written, which spares it a fence.
/// It suits the barrier that shows that all blocks have started.
///
/// ```
/// use warpkit::{cluster, prelude::*};
///
/// #[kernel]
/// fn pass_on(out: &mut [usize]) {
///     let (started, me) = (cluster::arrive_relaxed(), cluster::block_index());
///     let inbox = block::shared::<usize>(1);
///     cluster::wait(started);
///     // SAFETY: it lies between two barriers.
///     unsafe { cluster::map_shared(inbox, (me + 1) % cluster::block_count())[0] = me };
///     cluster::sync();
///     out[me] = inbox[0];
/// }
///
/// let device = Device::auto()?;
/// let expected: &[usize] = if device.has_clusters() { &[1, 0] } else { &[0] };
/// let mut out = device.zeros(expected.len())?;
/// pass_on(&mut out).blocks(expected.len()).cluster(expected.len()).threads(1).launch()?;
/// assert_eq!(out.to_vec()?, expected);
/// # warpkit::Result::<()>::Ok(())
/// ```
#[device]
#[track_caller]
pub fn arrive_relaxed() -> Arrival {
    if block_count() > 1 {
        catch_up();
        cluster_arrive_relaxed();
        owes_wait().set(1);
    }
    Arrival(())
}

/// The second half of [`sync`]: waits until all threads of the cluster have arrived, and sees what
/// they wrote before that. See [`arrive`] for an example.
#[device]
#[track_caller]
pub fn wait(_arrival: Arrival) {
    if block_count() > 1 {
        catch_up();
    } else {
        block::sync();
    }
}

/// The hardware needs each thread to take turns at arriving and waiting.
#[device]
#[track_caller]
fn catch_up() {
    if owes_wait().is_set() {
        cluster_wait();
        owes_wait().set(0);
    }
}
