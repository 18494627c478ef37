//! Drops unused results and empty blocks, which would cost the driver and the simulator time.

use crate::{Exit, Instruction, Operand, Program};

pub(crate) fn unused_results(program: &mut Program) {
    let mut writers: Vec<Vec<&Instruction>> = vec![Vec::new(); program.registers];
    let mut wanted = Vec::new();
    for block in &program.blocks {
        for (instruction, _) in &block.code {
            match instruction.pure_output() {
                Some(out) => writers[out.index as usize].push(instruction),
                None => instruction.each_input(|input| wanted.push(input)),
            }
        }
        if let Exit::Branch(test, ..) = block.exit {
            wanted.push(test);
        }
    }

    let mut used = vec![false; program.registers];
    while let Some(operand) = wanted.pop() {
        if let Operand::Register(register) = operand
            && !std::mem::replace(&mut used[register.index as usize], true)
        {
            for writer in &writers[register.index as usize] {
                writer.each_input(|input| wanted.push(input));
            }
        }
    }

    for block in &mut program.blocks {
        block.code.retain(|(instruction, _)| {
            (instruction.pure_output()).is_none_or(|out| used[out.index as usize])
        });
    }
}

/// Sends jumps past blocks that only jump on, then keeps the blocks of `order` that can be reached.
pub(crate) fn empty_blocks(program: &mut Program, order: &[usize]) {
    let blocks = &mut program.blocks;
    // Going backwards, every forward target is settled before the blocks that lead to it.
    let mut leads_to: Vec<usize> = (0..blocks.len()).collect();
    let mut settled = vec![false; blocks.len()];
    for &index in order.iter().rev() {
        let block = &mut blocks[index];
        block.exit = renamed(block.exit, &leads_to);
        if let Exit::Jump(to) = block.exit
            && block.code.is_empty()
            && settled[to]
        {
            leads_to[index] = to;
        }
        settled[index] = true;
    }
    // The jump that closes a loop was seen before its top, which may have turned out to be empty.
    for &index in order {
        blocks[index].exit = renamed(blocks[index].exit, &leads_to);
    }

    let mut place = vec![0; blocks.len()];
    let mut reached = vec![false; blocks.len()];
    reached[0] = true;
    let mut kept = Vec::new();
    for &index in order {
        if !reached[index] {
            continue;
        }
        blocks[index]
            .exit
            .targets()
            .for_each(|to| reached[to] = true);
        place[index] = kept.len();
        kept.push(std::mem::take(&mut blocks[index]));
    }
    for block in &mut kept {
        block.exit = renamed(block.exit, &place);
    }
    program.blocks = kept;
}

fn renamed(exit: Exit, names: &[usize]) -> Exit {
    match exit {
        Exit::Return => Exit::Return,
        Exit::Jump(to) => Exit::Jump(names[to]),
        Exit::Branch(_, yes, no) if names[yes] == names[no] => Exit::Jump(names[yes]),
        Exit::Branch(test, yes, no) => Exit::Branch(test, names[yes], names[no]),
    }
}
