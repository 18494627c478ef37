//! Views of memory that warpkit does not own. Tests that call the driver are in `exclusive`.

use crate::common::*;
use std::ptr;
use warpkit::{Error, Result, prelude::*};

#[test]
fn raw_views_work_at_any_offset_and_touch_nothing_else() -> Result<()> {
    for setup in setups() {
        for offset in [0, 1, 3] {
            let (mut expected, len) = (samples::<u32>(setup.long() / 4), setup.long() / 5);
            let (mut owner, stream) = (
                setup.device.upload(&expected)?,
                setup.device.default_stream(),
            );
            let start = owner.as_mut_ptr().wrapping_add(offset);
            // SAFETY: the range lies in `owner`, which is next used on the same stream.
            let mut view = unsafe { SliceMut::from_raw_parts(stream, start, len) };
            view.sort()?;
            expected[offset..][..len].sort();
            assert_same(&owner.to_vec()?, &expected, &setup);

            // SAFETY: as above.
            let view = unsafe { Slice::from_raw_parts(stream, start, len) };
            let scanned = view.iter().inclusive_scan(op!(mix)).collect()?.to_vec()?;
            assert_same(
                &scanned,
                &reference::inclusive_scan(&expected[offset..][..len], mix),
                &setup,
            );
        }
    }
    Ok(())
}

#[test]
fn an_empty_view_may_be_null() -> Result<()> {
    for device in devices() {
        // SAFETY: there are no items.
        let mut view =
            unsafe { SliceMut::<u64>::from_raw_parts(device.default_stream(), ptr::null_mut(), 0) };
        view.fill(1)?;
        view.sort()?;
        assert_eq!(view.iter().sum()?.get()?, 0);
        assert!(view.iter().inclusive_sum().collect()?.is_empty());
        assert!(view.to_vec()?.is_empty());
    }
    Ok(())
}

#[test]
fn a_replay_rereads_foreign_memory() -> Result<()> {
    for device in devices() {
        let (mut owner, stream) = (device.zeros::<u32>(3)?, device.default_stream());
        // SAFETY: `owner` outlives the graph, and is written only between replays.
        let view = unsafe { Slice::from_raw_parts(stream, owner.as_ptr(), 3) };
        let graph = stream.capture(|| view.iter().sum())?;
        for value in 1..4 {
            owner.fill(value)?;
            graph.launch()?;
            assert_eq!(graph.output().get()?, 3 * value);
        }
    }
    Ok(())
}

#[test]
fn the_host_devices_work_in_a_vector() -> Result<()> {
    for device in [Device::cpu(), Device::simulator()] {
        let mut items = vec![3u16, 1, 2];
        // SAFETY: these devices' memory is the host's, and the vector is not used before the wait.
        unsafe { SliceMut::from_raw_parts(device.default_stream(), items.as_mut_ptr(), 3) }
            .sort()?;
        device.wait()?;
        assert_eq!(items, [1, 2, 3]);
    }
    Ok(())
}

#[test]
fn the_host_devices_have_no_raw_streams() {
    for device in [Device::cpu(), Device::simulator()] {
        assert_eq!(device.default_stream().as_raw(), None);
        // SAFETY: the null handle is always valid.
        let wrapped = unsafe { Stream::from_raw(&device, ptr::null_mut()) };
        assert!(matches!(wrapped, Err(Error::Invalid { .. })));
    }
}
