//! Constant memory.

use crate::support::*;

#[test]
fn a_table_is_read_within_its_bounds() {
    let look_up = |threads| {
        kernel(threads, |k| {
            let output = k.global();
            let bytes: Vec<_> = (0..40u32).flat_map(|it| (it * it).to_le_bytes()).collect();
            k.builder.table(&[9], 1).unwrap();
            let table = k.builder.table(&bytes, 4).unwrap();
            let value = k.get(table, k.thread);
            k.set(output, k.thread, value);
        })
    };
    gives(
        &look_up(40),
        1,
        || [Buffer::unwritten(40)],
        (0..40).map(|it| it * it),
    );
    finds(&look_up(41), "out of bounds: thread 40");
}

#[test]
fn a_table_is_not_written() {
    let kernel = kernel(1, |k| {
        let table = k.builder.table(&[0; 4], 4).unwrap();
        k.set(table, int(0), int(1));
    });
    finds(&kernel, "only plain loads");
}
