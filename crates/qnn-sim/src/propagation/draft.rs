//! A tape as it is first written down: every coefficient has a number of its own, and none is
//! overwritten.

use super::plan::MapId;

/// One of the coefficients of a draft, or its negative. The sign is the lowest bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Signed(u32);

impl Signed {
    /// The 1 from which all others are computed.
    pub(super) const ONE: Self = Self(0);

    pub(super) fn number(self) -> usize {
        self.0 as usize >> 1
    }

    pub(super) fn is_negative(self) -> bool {
        self.0 & 1 == 1
    }

    pub(super) fn negated_if(self, condition: bool) -> Self {
        Self(self.0 ^ u32::from(condition))
    }
}

/// One use of a map. Its outputs have consecutive numbers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Application {
    /// The coefficient of each letter, of which only those in `given` count.
    pub(super) inputs: [Signed; 4],
    pub(super) first_output: u32,
    pub(super) given: u8,
    pub(super) outputs: u8,
}

/// Applications of one map, none of which reads an output of another.
#[derive(Clone, Copy, Debug)]
pub(super) struct DraftStage {
    pub(super) map: MapId,
    pub(super) first_application: usize,
    first_output: u32,
}

#[derive(Debug)]
pub(super) struct Draft {
    pub(super) stages: Vec<DraftStage>,
    pub(super) applications: Vec<Application>,
    /// How many coefficients there are.
    pub(super) coefficients: u32,
    /// The expectation, unless it is zero.
    pub(super) result: Option<Signed>,
}

impl Draft {
    /// No draft has more coefficients, so that a number and two flags fit in 32 bits.
    pub(super) const MOST_COEFFICIENTS: u32 = 1 << 29;

    pub(super) fn new() -> Self {
        Self { stages: Vec::new(), applications: Vec::new(), coefficients: 1, result: None }
    }

    /// Its memory, with that of the tape that is made from it.
    pub(super) fn bytes(&self) -> u64 {
        const AN_APPLICATION: usize = size_of::<Application>() + size_of::<[Signed; 4]>();
        const A_COEFFICIENT: usize = 2 * size_of::<u32>();
        (AN_APPLICATION * self.applications.len() + A_COEFFICIENT * self.coefficients as usize)
            as u64
    }

    /// Lets the applications that follow be of this map.
    pub(super) fn begin(&mut self, map: MapId) {
        let (first_application, first_output) = (self.applications.len(), self.coefficients);
        self.stages.pop_if(|stage| stage.first_application == first_application);
        self.stages.push(DraftStage { map, first_application, first_output });
    }

    /// The same, unless they are already, and these `inputs` come from earlier stages.
    pub(super) fn go_on_with(&mut self, map: MapId, inputs: &[Signed]) {
        let can_take = |stage: &DraftStage| {
            stage.map == map && inputs.iter().all(|it| it.number() < stage.first_output as usize)
        };
        if !self.stages.last().is_some_and(can_take) {
            self.begin(map);
        }
    }

    /// The coefficient that the next output will be, after so many `others` of its application.
    pub(super) fn next_output(&self, others: u32) -> Signed {
        Signed((self.coefficients + others) << 1)
    }

    pub(super) fn apply(&mut self, inputs: [Signed; 4], given: u8, outputs: u8) {
        let first_output = self.coefficients;
        self.applications.push(Application { inputs, first_output, given, outputs });
        self.coefficients += outputs.count_ones();
    }
}
