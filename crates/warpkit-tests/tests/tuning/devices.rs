//! Which table a device has.

use crate::{VERSION_1, with_rules};
use warpkit::{
    Device, Result,
    allocator::{Budget, Direct},
    tune::Table,
};

#[test]
fn every_built_in_table_is_a_file_of_the_same_format() -> Result<()> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../warpkit/src/tuning/tables");
    let mut count = 0;
    for file in std::fs::read_dir(folder).unwrap() {
        Table::load(file.unwrap().path())?;
        count += 1;
    }
    assert_eq!(count, 4);
    Ok(())
}

#[test]
fn a_table_passes_to_the_streams_of_its_device_alone() -> Result<()> {
    let (plain, table) = (Device::simulator(), VERSION_1.parse()?);
    let tuned = plain.with_tuning(&table)?;
    let direct = tuned.with_memory(Direct::new(&tuned, Budget::ALL)?)?;
    let rules = |device: &Device| device.tuning().unwrap().get("scan", 4, 1000);
    for device in [&tuned, &tuned.stream()?.device(), &direct] {
        assert_eq!(rules(device), table.get("scan", 4, 1000));
    }
    assert_ne!(plain.tuning()?, tuned.tuning()?);
    Ok(())
}

#[test]
fn a_table_for_another_architecture_is_refused() -> Result<()> {
    let table = with_rules("").replace("sm_90", "sm_86").parse()?;
    let failure = Device::simulator().with_tuning(&table).unwrap_err();
    assert!(
        failure
            .to_string()
            .contains("another card: \"any\" (sm_86)")
    );
    assert!(Device::cpu().with_tuning(&table)?.tuning().is_err());
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn a_gpu_refuses_the_table_of_another_model() -> Result<()> {
    let device = Device::cuda(0)?;
    let own = device.tuning()?.to_string();
    let naming = |name| own.replace(&device.name(), name).parse();
    device.with_tuning(&own.parse()?)?;
    device.with_tuning(&naming("any")?)?;
    let failure = device.with_tuning(&naming("NVIDIA Other")?).unwrap_err();
    assert!(
        failure
            .to_string()
            .contains("another card: \"NVIDIA Other\"")
    );
    Ok(())
}
