//! Drops results that nothing reads, which would cost the driver and the simulator time.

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
