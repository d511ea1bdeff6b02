//! A draft made ready for replay. All that never reaches the result is left out, and a coefficient
//! lives in a *register* that others have before and after it, so that the live ones stay in the cache.

use std::ops::Range;

use super::draft::{Application, Draft, Signed};
use super::lanes::{Block, DoubleBlock, Lanes};
use super::map::{self, I, Map};
use super::plan::{MapId, Plan};

/// A gradient keeps the inputs of the trainable maps. Up to this many fit in the cache. Beyond that
/// it keeps those of one *segment* at a time, and computes them again from the registers before it.
const KEPT_AT_ONCE: usize = 1 << 16;

/// So many registers of a [`DoubleBlock`] and their adjoints fill 32 kB, as the first cache usually does.
const FEW_REGISTERS: usize = 128;

/// Past so many registers, which take 4 MB with their adjoints, a replay waits for the memory and takes about
/// this many times as long.
const MANY_REGISTERS: usize = 1 << 15;
const OUT_OF_CACHE: f64 = 3.0;

/// One row alone takes this many times the operations of a row among many.
const ALONE: f64 = 4.0;

/// A smaller share of the operands is not worth a [`Head`].
const LEAST_HEAD: f64 = 0.25;

/// The operations that the gradients of a [`Block`] take: for a product and for an operand of a map,
/// for each stage, batch and factor, and for a number that is looked up and a sine.
const A_PRODUCT: f64 = 0.1;
const AN_OPERAND: f64 = 0.15;
const A_STAGE: f64 = 1.0;
const A_BATCH: f64 = 2.5;
const A_FACTOR: f64 = 0.7;
const A_LOOKUP: f64 = 1.0;
const A_SINE: f64 = 30.0;

/// A register, with the sign of an input in its lowest bit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operand(pub(super) u32);

impl Operand {
    const IS_LAST_USE: u32 = 2;
    const FLAG_BITS: u32 = 2;

    #[inline(always)]
    pub(super) fn register(self) -> usize {
        (self.0 >> Self::FLAG_BITS) as usize
    }

    pub(super) fn is_negative(self) -> bool {
        self.0 & 1 == 1
    }

    pub(super) fn is_last_use(self) -> bool {
        self.0 & Self::IS_LAST_USE != 0
    }

    /// Where the adjoint of an input has been added up so far. At its last use, that is nowhere.
    #[inline(always)]
    pub(super) fn adjoint_so_far(self) -> usize {
        if self.0 & Self::IS_LAST_USE == 0 { self.register() } else { Tape::ZERO_REGISTER }
    }
}

/// Applications of a map that read the same letters and write the same. The operands of each are its
/// inputs and then its outputs.
#[derive(Clone, Copy, Debug)]
pub(super) struct Batch {
    pub(super) inputs: u8,
    pub(super) outputs: u8,
    pub(super) count: u32,
}

impl Batch {
    /// The inputs and the outputs of one application.
    #[inline(always)]
    pub(super) fn shape(self) -> (usize, usize) {
        (self.inputs.count_ones() as usize, self.outputs.count_ones() as usize)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Stage {
    pub(super) map: MapId,
    pub(super) batches: Range<usize>,
    pub(super) operands: Range<usize>,
    /// Where its inputs are kept within its segment. Only a trainable map keeps any.
    pub(super) kept: Range<usize>,
}

/// The first stages, if they are the same for all rows. One replay of them then serves all.
#[derive(Debug)]
pub(super) struct Head {
    pub(super) stages: usize,
    /// The registers that it hands to the other stages.
    pub(super) registers: Vec<usize>,
    /// Its part of the tape's operations.
    operations: f64,
}

#[derive(Debug, Default)]
pub(super) struct Tape {
    pub(super) stages: Vec<Stage>,
    pub(super) batches: Vec<Batch>,
    pub(super) operands: Vec<Operand>,
    /// Ranges of stages.
    segments: Vec<Range<usize>>,
    pub(super) registers: usize,
    /// The most inputs that one segment keeps.
    pub(super) kept: usize,
    /// What the gradient of one row takes among many.
    pub(super) operations: f64,
    /// The register that starts as 1, and the result. There are none if that is always zero.
    pub(super) ends: Option<[Operand; 2]>,
    pub(super) head: Option<Head>,
}

impl Tape {
    /// It always holds zero.
    pub(super) const ZERO_REGISTER: usize = 0;

    /// Goes backwards through the draft. A coefficient gets a register at its last use, and gives it
    /// back where it is made. One that never gets any is of no use.
    pub(super) fn new(draft: Draft, plan: &Plan) -> Self {
        let Some(result) = draft.result else { return Self::default() };
        let mut registers = Registers::new(draft.coefficients as usize);
        let (mut tape, result) = (Self::default(), registers.read(result));
        let (mut end, mut shapes) = (draft.applications.len(), Shapes::new());
        for stage in draft.stages.iter().rev() {
            let applications = &draft.applications[stage.first_application..end];
            end = stage.first_application;
            shapes.sort(applications, &plan.maps[stage.map as usize], &registers);
            let (first_batch, first_operand) = (tape.batches.len(), tape.operands.len());
            for batch in shapes.batches.drain(..) {
                let places = &mut shapes.places[Shapes::index(batch.inputs, batch.outputs)];
                tape.batches.push(Batch { count: places.len() as u32, ..batch });
                for place in places.drain(..).rev() {
                    registers.assign(&applications[place as usize], batch, &mut tape.operands);
                }
            }
            if tape.batches.len() > first_batch {
                let (batches, operands) =
                    (first_batch..tape.batches.len(), first_operand..tape.operands.len());
                tape.stages.push(Stage { map: stage.map, batches, operands, kept: 0..0 });
            }
        }
        tape.ends = Some([registers.read(Signed::ONE), result]);
        tape.registers = registers.count as usize;
        tape.reverse();
        tape.cut_into_segments(plan);
        tape.operations = tape.count_operations(plan);
        tape.head = tape.find_head(plan);
        tape
    }

    fn reverse(&mut self) {
        let mirrored = |range: &Range<usize>, all: usize| all - range.end..all - range.start;
        for stage in &mut self.stages {
            stage.batches = mirrored(&stage.batches, self.batches.len());
            stage.operands = mirrored(&stage.operands, self.operands.len());
        }
        self.stages.reverse();
        self.batches.reverse();
        self.operands.reverse();
        self.operands.shrink_to_fit();
    }

    /// Segments of about the square root of the whole take the least memory.
    fn cut_into_segments(&mut self, plan: &Plan) {
        let inputs = |stage: &Stage| match plan.maps[stage.map as usize].is_trainable {
            true => self.batches[stage.batches.clone()]
                .iter()
                .map(|it| it.count as usize * it.shape().0)
                .sum(),
            false => 0,
        };
        let inputs: Vec<usize> = self.stages.iter().map(inputs).collect();
        let most = KEPT_AT_ONCE.max((inputs.iter().sum::<usize>() * self.registers).isqrt());
        let (mut first, mut kept) = (0, 0);
        for (place, (stage, inputs)) in self.stages.iter_mut().zip(inputs).enumerate() {
            if kept > 0 && kept + inputs > most {
                self.segments.push(first..place);
                (first, kept) = (place, 0);
            }
            stage.kept = kept..kept + inputs;
            kept += inputs;
            self.kept = self.kept.max(kept);
        }
        self.segments.push(first..self.stages.len());
    }

    fn find_head(&self, plan: &Plan) -> Option<Head> {
        let stages = self.stages.iter().position(|stage| plan.maps_by_row[stage.map as usize])?;
        let Stage { batches, operands, .. } = &self.stages[stages];
        if (operands.start as f64) < LEAST_HEAD * self.operands.len() as f64 {
            return None;
        }
        // A register is handed on if the rest reads it before writing it.
        let (mut is_met, mut registers) = (vec![false; self.registers], Vec::new());
        let mut operands = self.operands[operands.start..].iter();
        for batch in &self.batches[batches.start..] {
            let (inputs, outputs) = batch.shape();
            let places = (0..batch.count).flat_map(|_| 0..inputs + outputs);
            for (place, operand) in places.zip(&mut operands) {
                if !std::mem::replace(&mut is_met[operand.register()], true) && place < inputs {
                    registers.push(operand.register());
                }
            }
        }
        Some(Head { stages, registers, operations: self.operations_of(plan, 0..stages) })
    }

    /// What each row takes of a weighted gradient of so many `rows`.
    pub(super) fn operations_among(&self, rows: usize) -> f64 {
        let saved = |head: &Head| head.operations * (1.0 - ALONE / rows as f64).max(0.0);
        self.operations - self.head.as_ref().map_or(0.0, saved)
    }

    /// The segments within these `stages`.
    pub(super) fn segments_of(&self, stages: &Range<usize>) -> Vec<Range<usize>> {
        let within = |it: &Range<usize>| it.start.max(stages.start)..it.end.min(stages.end);
        self.segments.iter().map(within).filter(|segment| !segment.is_empty()).collect()
    }

    /// Its own memory.
    pub(super) fn bytes(&self) -> u64 {
        (size_of_val(&self.stages[..])
            + size_of_val(&self.batches[..])
            + size_of_val(&self.operands[..])) as u64
    }

    /// The most rows that a replay takes at once.
    pub(super) fn lanes(&self) -> usize {
        if self.registers <= FEW_REGISTERS { DoubleBlock::WIDTH } else { Block::WIDTH }
    }

    /// The memory that one thread needs beside it for gradients.
    pub(super) fn working_bytes(&self, plan: &Plan) -> u64 {
        let registers = (self.segments.len() + 1) * self.registers;
        let numbers = registers + self.kept + plan.numbers.len() + plan.bound.parameters();
        (numbers * self.lanes() * size_of::<f64>()) as u64
    }

    fn count_operations(&self, plan: &Plan) -> f64 {
        let [lookups, sines] = plan.numbers.work_of_a_row().map(|count| count as f64);
        self.operations_of(plan, 0..self.stages.len())
            + (A_LOOKUP * lookups + A_SINE * sines) / Block::WIDTH as f64
    }

    /// What some `stages` take for each row of a block.
    fn operations_of(&self, plan: &Plan, stages: Range<usize>) -> f64 {
        let of_batch = |batch: &Batch| {
            let (inputs, outputs) = batch.shape();
            let each =
                A_PRODUCT * (inputs * outputs) as f64 + AN_OPERAND * (inputs + outputs) as f64;
            A_BATCH + f64::from(batch.count) * each
        };
        let of_stage = |stage: &Stage| {
            let of_batches: f64 = self.batches[stage.batches.clone()].iter().map(of_batch).sum();
            A_STAGE + A_FACTOR * plan.maps[stage.map as usize].factors() as f64 + of_batches
        };
        let waiting = if self.registers > MANY_REGISTERS { OUT_OF_CACHE } else { 1.0 };
        waiting * self.stages[stages].iter().map(of_stage).sum::<f64>() / Block::WIDTH as f64
    }
}

/// The register of each coefficient that a later stage reads.
struct Registers {
    of_coefficients: Vec<u32>,
    free: Vec<u32>,
    count: u32,
}

impl Registers {
    const NONE: u32 = Tape::ZERO_REGISTER as u32;

    fn new(coefficients: usize) -> Self {
        Self { of_coefficients: vec![Self::NONE; coefficients], free: Vec::new(), count: 1 }
    }

    fn read(&mut self, input: Signed) -> Operand {
        let register = &mut self.of_coefficients[input.number()];
        let mut flags = u32::from(input.is_negative());
        if *register == Self::NONE {
            flags |= Operand::IS_LAST_USE;
            *register = self.free.pop().unwrap_or_else(|| {
                self.count += 1;
                self.count - 1
            });
        }
        Operand(*register << Operand::FLAG_BITS | flags)
    }

    /// The register of an output of an application, or [`NONE`](Self::NONE).
    fn of_output(&self, application: &Application, letter: usize) -> u32 {
        let before = (application.outputs & ((1 << letter) - 1)).count_ones();
        self.of_coefficients[(application.first_output + before) as usize]
    }

    /// Appends the operands of an application, last first.
    fn assign(&mut self, application: &Application, batch: Batch, operands: &mut Vec<Operand>) {
        for letter in (0..4).rev().filter(|letter| batch.outputs >> letter & 1 == 1) {
            let register = self.of_output(application, letter);
            self.free.push(register);
            operands.push(Operand(register << Operand::FLAG_BITS));
        }
        for letter in (0..4).rev().filter(|letter| batch.inputs >> letter & 1 == 1) {
            operands.push(self.read(application.inputs[letter]));
        }
    }
}

/// The applications of one stage, sorted by the letters that they need to read and write.
struct Shapes {
    batches: Vec<Batch>,
    places: Vec<Vec<u32>>,
}

impl Shapes {
    fn new() -> Self {
        Self { batches: Vec::new(), places: vec![Vec::new(); Self::index(15, 15) + 1] }
    }

    fn index(inputs: u8, outputs: u8) -> usize {
        usize::from(inputs << 4 | outputs)
    }

    /// The output I is an application of its own, so that no other has more than three inputs.
    fn sort(&mut self, applications: &[Application], map: &Map, registers: &Registers) {
        for (place, application) in applications.iter().enumerate() {
            let is_needed =
                |&letter: &usize| registers.of_output(application, letter) != Registers::NONE;
            let needed = map::letters(application.outputs).filter(is_needed);
            let needed = needed.fold(0, |mask, letter| mask | 1 << letter);
            for outputs in [needed & 1 << I, needed & !(1 << I)].into_iter().filter(|&it| it != 0) {
                let sources = map::letters(outputs).fold(0, |mask, out| mask | map.sources[out]);
                let inputs = sources & application.given;
                let places = &mut self.places[Self::index(inputs, outputs)];
                if places.is_empty() {
                    self.batches.push(Batch { inputs, outputs, count: 0 });
                }
                places.push(place as u32);
            }
        }
    }
}
