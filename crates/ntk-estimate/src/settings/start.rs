//! Where each parameter starts: its family's distribution, and its centre.

use qnn_circuit::distribution::draw_each;
use qnn_circuit::{Distribution, Init};

use crate::{Error, FamilyInit, LastLayer, Result, Settings};

/// A refusal lists up to this many families.
const FAMILIES_LISTED: usize = 8;

impl Settings {
    /// Adds one of the [`families`](Self::families).
    #[must_use]
    pub fn with_family(mut self, family: impl Into<String>, init: Init) -> Self {
        self.families.push(FamilyInit { family: family.into(), init });
        self
    }

    /// Sets [`init`](Self::init) and the [`families`](Self::families) from texts such as `uniform:0:1`
    /// and `w=normal:0.1`.
    ///
    /// # Errors
    /// If a text is no distribution, or two of them name no family.
    pub fn with_inits(mut self, texts: &[impl AsRef<str>]) -> Result<Self> {
        let mut general = None;
        for text in texts.iter().map(AsRef::as_ref) {
            if let Some((family, init)) = text.split_once('=') {
                self = self.with_family(family.trim(), init.parse()?);
            } else if let Some(earlier) = general.replace(text) {
                return Err(refusal(&format!(
                    "both {earlier} and {text} are for all parameters; name the family of one, as \
                     in w={text}"
                )));
            } else {
                self.init = text.parse()?;
            }
        }
        Ok(self)
    }

    /// The parameters of the start with this `index`, for a circuit with these parameter `names`.
    ///
    /// # Errors
    /// If a distribution is not valid, or a family or the centre does not suit those names.
    pub fn draw(&self, names: &[String], index: u64) -> Result<Vec<f64>> {
        Ok(draw_each(&self.distributions(names)?, self.seed, index))
    }

    /// The distributions as the user wrote them.
    pub(crate) fn inits(&self) -> String {
        let families = self.families.iter().map(|each| format!(", {}={}", each.family, each.init));
        format!("{}{}", self.init, String::from_iter(families))
    }

    /// The distribution of each parameter.
    pub(crate) fn distributions(&self, names: &[String]) -> Result<Vec<Distribution>> {
        let mut distributions = vec![self.init.distribution()?; names.len()];
        let mut families =
            Vec::from_iter(self.families.iter().map(|each| (parts(&each.family), each)));
        // A narrower family comes later, and so overrules a wider one.
        families.sort_by(|first, second| first.0.cmp(&second.0));
        if let Some([_, (_, twice)]) = families.array_windows().find(|[a, b]| a.0 == b.0) {
            let family = &twice.family;
            return Err(refusal(&format!("the family `{family}` is named twice; keep one")));
        }
        for (family, each) in families {
            let (distribution, mut has_members) = (each.init.distribution()?, false);
            for (_, own) in
                names.iter().zip(&mut distributions).filter(|(name, _)| belongs(name, &family))
            {
                (*own, has_members) = (distribution, true);
            }
            // Whether the model has such a layer is for `last_layer` to check.
            if !has_members
                && ![LastLayer::READOUT, LastLayer::BIAS].contains(&each.family.as_str())
            {
                return Err(unknown(&each.family, names));
            }
        }
        self.check_centre(names.len())?;
        for (distribution, centre) in distributions.iter_mut().zip(self.centre.iter().flatten()) {
            distribution.centre += centre;
        }
        Ok(distributions)
    }

    fn check_centre(&self, parameters: usize) -> Result<()> {
        let Some(centre) = &self.centre else { return Ok(()) };
        let cause = match centre.iter().position(|value| !value.is_finite()) {
            Some(place) => {
                format!("its number {place} (from 0) is {}; give finite ones", centre[place])
            }
            None if centre.len() >= parameters => return Ok(()),
            None => return Err(wrong_length(centre.len(), parameters)),
        };
        Err(Error::Setting(format!("the setting `centre`: {cause}")))
    }
}

pub(super) fn wrong_length(length: usize, parameters: usize) -> Error {
    Error::Setting(format!(
        "the setting `centre`: its length is {length}, and the circuit has {parameters} parameters; \
         give one number for each, in the order declared, and then all or none of any readout and bias"
    ))
}

pub(super) fn refusal(cause: &str) -> Error {
    Error::Setting(format!("the setting `init`: {cause}"))
}

fn unknown(family: &str, names: &[String]) -> Error {
    let mut known = Vec::new();
    for name in names {
        let stem =
            name.trim_end_matches(|last: char| !last.is_alphabetic()).trim_start_matches('_');
        if known.len() < FAMILIES_LISTED && !known.contains(&stem) {
            known.push(stem);
        }
    }
    refusal(&format!("no parameter is of the family `{family}`; choose from {}", known.join(", ")))
}

/// The runs of letters and of digits in a name. Exporters spell all else as they please.
fn parts(name: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for mut rest in name.split(|next: char| !next.is_alphanumeric()) {
        while !rest.is_empty() {
            let end = rest.find(|next: char| next.is_ascii_digit() != is_index(rest));
            let (part, after) = rest.split_at(end.unwrap_or(rest.len()));
            parts.push(part);
            rest = after;
        }
    }
    parts
}

fn is_index(part: &str) -> bool {
    part.starts_with(|first: char| first.is_ascii_digit())
}

/// Whether a parameter with this `name` is of a `family`.
pub(super) fn is_of(name: &str, family: &str) -> bool {
    belongs(name, &parts(family))
}

fn belongs(name: &str, family: &[&str]) -> bool {
    let parts = parts(name);
    let indices = parts.strip_prefix(family).filter(|_| !family.is_empty());
    indices.is_some_and(|indices| indices.iter().all(|part| is_index(part)))
}
