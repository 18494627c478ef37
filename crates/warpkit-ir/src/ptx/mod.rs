//! Prints a program as PTX, one operation at a time. The driver's compiler optimises it.
//!
//! Numbers of up to 32 bits live in 32-bit registers. The bits above a narrower type are
//! unspecified, and are cleaned only where an instruction would see them.

mod compute;
mod copies;
mod effects;
mod lines;
mod memory;
mod warp;

use crate::*;
use std::fmt::{self, Write};

/// Appends one instruction.
macro_rules! emit {
    ($printer:expr, $($format:tt)*) => {
        $printer.line(format_args!($($format)*))
    };
}
use emit;

/// The name of the program's entry point in its PTX module.
pub fn entry_name(program: &Program) -> String {
    let legal = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
    let name: String = program.name.chars().map(legal).collect();
    // A prefix keeps a kernel called `add` or `exit` from being read as an instruction.
    format!("warpkit_{name}")
}

/// Prints a module with one kernel.
///
/// The kernel takes one array of 8-byte slots: the program's parameters, then the address of the
/// word that receives a [`Program::fault_code`]. All of its shared memory is dynamic.
pub fn print(program: &Program) -> String {
    let mut printer = Printer {
        program,
        body: String::new(),
        registers: program.registers,
        needs_result: memory::needed_results(program),
        lines: lines::Lines::default(),
    };
    if program.starts_early {
        emit!(printer, "griddepcontrol.launch_dependents");
        emit!(printer, "griddepcontrol.wait");
    }
    for (index, block) in program.blocks.iter().enumerate() {
        printer.label(format_args!("B{index}"));
        for (instruction, line) in &block.code {
            printer.lines.mark(line, &mut printer.body);
            printer.instruction(instruction);
        }
        printer.exit(block.exit, index + 1);
    }

    let (version, target) = match program.target {
        Target::Portable => ("7.0", "sm_75"),
        Target::Ampere => ("7.0", "sm_80"),
        Target::Hopper => ("8.0", "sm_90"),
    };
    // Given a block size alone, the driver spills registers to fit more blocks. Up to 256 threads,
    // a block fits whatever it uses.
    let bounds = match (program.threads, program.resident_blocks) {
        (..=256, None) => String::new(),
        (threads, blocks) => format!(
            ".maxntid {threads}, 1, 1\n.minnctapersm {}\n",
            blocks.unwrap_or(1)
        ),
    };
    let cluster = match program.cluster_blocks {
        1 => String::new(),
        blocks => format!(".explicitcluster\n.reqnctapercluster {blocks}, 1, 1\n"),
    };
    format!(
        ".version {version}\n.target {target}\n.address_size 64\n\n\
         .extern .shared .align 128 .b8 shared_bytes[];\n{tables}{files}\n\
         .visible .entry {name}(.param .align 8 .b8 slots[{bytes}])\n\
         {bounds}{cluster}{{\n\
         \t.reg .pred %p<{count}>, %true, %false;\n\t.reg .b16 %half;\n\
         \t.reg .b32 %r<{count}>;\n\t.reg .b64 %d<{count}>;\n\
         \tmov.pred %true, 1;\n\tmov.pred %false, 0;\n{body}}}\n",
        tables = tables(program),
        files = printer.lines.files(),
        name = entry_name(program),
        bytes = (program.parameters + 1) * 8,
        count = printer.registers.max(1),
        body = printer.body,
    )
}

/// Declares constant memory, which is never empty: a load from an empty table may stand behind its
/// bounds check.
fn tables(program: &Program) -> String {
    let is_read = program.instructions().any(
        |(it, _)| matches!(it, Instruction::Load { from, .. } if from.space() == Space::Constant),
    );
    if !is_read {
        return String::new();
    }
    let mut bytes: Vec<_> = program.tables.iter().map(u8::to_string).collect();
    bytes.resize(bytes.len().max(1), "0".into());
    format!(
        ".const .align 16 .b8 tables[{}] = {{{}}};\n",
        bytes.len(),
        bytes.join(",")
    )
}

struct Printer<'a> {
    program: &'a Program,
    body: String,
    registers: usize,
    /// For each register, whether an atomic must deliver it.
    needs_result: Vec<bool>,
    lines: lines::Lines,
}

impl Printer<'_> {
    fn line(&mut self, text: fmt::Arguments) {
        _ = writeln!(self.body, "\t{text};");
    }

    fn label(&mut self, name: fmt::Arguments) {
        _ = writeln!(self.body, "{name}:");
    }

    fn temporary(&mut self, ty: Ty) -> Register {
        let index = self.registers as u32;
        self.registers += 1;
        Register { index, ty }
    }

    fn exit(&mut self, exit: Exit, next: usize) {
        match exit {
            Exit::Return => emit!(self, "ret"),
            Exit::Jump(to) if to == next => {}
            Exit::Jump(to) => emit!(self, "bra B{to}"),
            Exit::Branch(test, yes, no) if yes == next => emit!(self, "@!{test} bra B{no}"),
            Exit::Branch(test, yes, no) => {
                emit!(self, "@{test} bra B{yes}");
                self.exit(Exit::Jump(no), next);
            }
        }
    }
}

/// The suffix for arithmetic on `ty`.
fn number(ty: Ty) -> &'static str {
    match ty {
        Ty::Bool => "pred",
        Ty::U8 | Ty::U16 | Ty::U32 | Ty::F16 | Ty::BF16 => "u32",
        Ty::I8 | Ty::I16 | Ty::I32 => "s32",
        Ty::U64 => "u64",
        Ty::I64 => "s64",
        Ty::F32 => "f32",
        Ty::F64 => "f64",
    }
}

/// The suffix for the bits of a register that holds `ty`.
fn raw(ty: Ty) -> &'static str {
    match ty.bits() {
        1 => "pred",
        64 => "b64",
        _ => "b32",
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let class = match self.ty.bits() {
            1 => 'p',
            64 => 'd',
            _ => 'r',
        };
        write!(f, "%{class}{}", self.index)
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Operand::Register(register) => register.fmt(f),
            Operand::Constant(Ty::Bool, bits) => write!(f, "%{}", bits != 0),
            Operand::Constant(Ty::F32, bits) => write!(f, "0f{bits:08X}"),
            Operand::Constant(Ty::F64, bits) => write!(f, "0d{bits:016X}"),
            Operand::Constant(ty @ (Ty::I8 | Ty::I16), bits) => ty.sign_extend(bits).fmt(f),
            Operand::Constant(_, bits) => write!(f, "{bits:#x}"),
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "[{}+{}]", self.base, self.offset)
    }
}
