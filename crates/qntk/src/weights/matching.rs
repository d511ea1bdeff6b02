//! Numbers that come with the names of the parameters that they are for.

use std::collections::HashMap;

use crate::warning::some_of;
use crate::wording::quote;
use crate::{Error, Result};

/// The place in `given` of the name of each of a circuit's `parameters`, or `None` if no name is
/// one of them. Exporters spell indices as they please, so `w[0, 1]` is also `_w_0_1_`.
///
/// It fails if only some parameters are named, or one is named twice, or other names stand among theirs.
pub(super) fn match_parameters(
    given: &[String],
    parameters: &[String],
) -> Result<Option<Vec<usize>>> {
    let mut places = HashMap::<_, Vec<usize>>::new();
    for (place, name) in given.iter().enumerate() {
        places.entry(gist(name)).or_default().push(place);
    }
    let (mut found, mut missing) = (Vec::new(), Vec::new());
    for parameter in parameters {
        let alike = places.get(&gist(parameter)).map_or(&[][..], Vec::as_slice);
        let exact = Vec::from_iter(alike.iter().filter(|&&place| given[place] == *parameter));
        match (alike, &exact[..]) {
            ([], _) => missing.push(parameter.as_str()),
            (&[only], _) | (_, &[&only]) => found.push(only),
            _ => {
                return Err(Error::Data(format!(
                    "it names {} more than once; keep one",
                    quote(parameter)
                )));
            }
        }
    }
    let mut is_used = vec![false; given.len()];
    found.iter().for_each(|&place| is_used[place] = true);
    let others = Vec::from_iter(
        given.iter().zip(is_used).filter(|each| !each.1).map(|each| each.0.as_str()),
    );
    let cause = match (&missing[..], &others[..]) {
        _ if found.is_empty() => return Ok(None),
        ([], []) if found.len() == given.len() => return Ok(Some(found)),
        ([], []) => {
            "one of its names stands for several parameters; spell them as the circuit does".into()
        }
        ([], _) => format!("the circuit has no parameter {}; leave that out", some_of(&others)),
        _ => format!(
            "it names some parameters, but not {}; give a number for each",
            some_of(&missing)
        ),
    };
    Err(Error::Data(cause))
}

/// The letters of a name in lower case, and its indices.
fn gist(name: &str) -> (String, Vec<&str>) {
    let letters = name.chars().filter(|sign| sign.is_alphabetic()).flat_map(char::to_lowercase);
    let indices = name.split(|sign: char| !sign.is_ascii_digit()).filter(|run| !run.is_empty());
    (letters.collect(), indices.collect())
}
