//! Turns short branches into selects.
//!
//! The driver's compiler would do so too, but its time grows quickly with the number of basic
//! blocks, and an unrolled tile has several for each item.

use crate::*;

/// The most operations, moves aside, that an arm may cost a thread that did not need it.
const MOST_SPECULATED: usize = 12;

type Code = Vec<(Instruction, Line)>;

/// Leaves the blocks that it has merged into others empty and unreachable.
pub(crate) fn short_branches(program: &mut Program) {
    let mut entries = vec![0usize; program.blocks.len()];
    let mut writes = vec![0usize; program.registers];
    for block in &program.blocks {
        block.exit.targets().for_each(|to| entries[to] += 1);
        let outs = block.code.iter().filter_map(|(it, _)| it.pure_output());
        outs.for_each(|out| writes[out.index as usize] += 1);
    }

    // Going backwards, inner branches are gone before the outer ones are looked at.
    for index in (0..program.blocks.len()).rev() {
        let owns = |entries: &[usize], block: usize| block > index && entries[block] == 1;
        if let Exit::Branch(test, yes, no) = program.blocks[index].exit {
            let join_after = |arm: usize| match &program.blocks[arm] {
                Block {
                    code,
                    exit: Exit::Jump(to),
                } if owns(&entries, arm) && *to > arm && is_cheap(code) => Some(*to),
                _ => None,
            };
            let join = match (join_after(yes), join_after(no)) {
                (Some(join), other) if join == no || other == Some(join) => join,
                (_, Some(join)) if join == yes => join,
                _ => continue,
            };
            let arms = [yes, no].map(|arm| match arm == join {
                true => Code::new(),
                false => std::mem::take(&mut program.blocks[arm]).code,
            });
            let code = speculate(test, arms, &writes, &mut program.registers);
            program.blocks[index].code.extend(code);
            program.blocks[index].exit = Exit::Jump(join);
            entries[join] -= 1;
        }
        if let Exit::Jump(next) = program.blocks[index].exit
            && owns(&entries, next)
        {
            let Block { code, exit } = std::mem::take(&mut program.blocks[next]);
            program.blocks[index].code.extend(code);
            program.blocks[index].exit = exit;
        }
    }
}

fn is_cheap(code: &Code) -> bool {
    let cost = |instruction: &Instruction| match instruction {
        Instruction::Compute { op: Op::Move, .. } => Some(0),
        Instruction::Compute {
            op: Op::Div | Op::Rem | Op::Sqrt,
            ..
        } => None,
        _ => instruction.pure_output().map(|_| 1),
    };
    let total: Option<usize> = code.iter().map(|(instruction, _)| cost(instruction)).sum();
    total.is_some_and(|total| total <= MOST_SPECULATED)
}

/// Runs both arms, and then picks the new value of each register that is also written elsewhere.
fn speculate(test: Operand, arms: [Code; 2], writes: &[usize], registers: &mut usize) -> Code {
    let mut fresh = |ty| {
        *registers += 1;
        Register {
            index: *registers as u32 - 1,
            ty,
        }
    };
    let mut code = Code::new();
    let mut changed: Vec<(Register, [Operand; 2], Line)> = Vec::new();
    for (side, arm) in arms.into_iter().enumerate() {
        for (mut instruction, line) in arm {
            if let Instruction::Compute { out, op, inputs } = &mut instruction {
                for input in inputs.iter_mut() {
                    let now = changed.iter().find(|it| Operand::from(it.0) == *input);
                    *input = now.map_or(*input, |it| it.1[side]);
                }
                if writes
                    .get(out.index as usize)
                    .is_some_and(|&count| count > 1)
                {
                    let at = changed
                        .iter()
                        .position(|it| it.0 == *out)
                        .unwrap_or_else(|| {
                            changed.push((*out, [(*out).into(); 2], line));
                            changed.len() - 1
                        });
                    if *op == Op::Move {
                        changed[at].1[side] = inputs[0];
                        continue;
                    }
                    *out = fresh(out.ty);
                    changed[at].1[side] = (*out).into();
                }
            }
            code.push((instruction, line));
        }
    }

    // All selects read the old values, so one whose register another reads is moved there last.
    let mut moves = Code::new();
    for &(register, [yes, no], line) in &changed {
        let is_read = |other: &(Register, [Operand; 2], Line)| {
            other.0 != register && other.1.contains(&register.into())
        };
        let mut out = register;
        if test == register.into() || changed.iter().any(is_read) {
            out = fresh(register.ty);
            let inputs = [out.into()][..].into();
            moves.push((
                Instruction::Compute {
                    out: register,
                    op: Op::Move,
                    inputs,
                },
                line,
            ));
        }
        let inputs = [yes, no, test].into();
        code.push((
            Instruction::Compute {
                out,
                op: Op::Select,
                inputs,
            },
            line,
        ));
    }
    code.extend(moves);
    code
}
