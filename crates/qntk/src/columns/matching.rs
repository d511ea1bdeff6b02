//! The rules by which a table's columns are matched to what a job wants.

use std::collections::{BTreeMap, HashMap, HashSet};

use qnn_qasm::feature_number;

use super::{Columns, Role, Wanted};
use crate::wording::{count, list, quote};
use crate::{Error, Result};

impl Columns {
    /// Matches a table of `width` columns to what is wanted. Guesses are added to `warnings`, even
    /// if the match then fails.
    ///
    /// # Errors
    /// If a symbol or label has no column, or a name could mean several.
    pub fn choose(
        header: Option<&[String]>,
        width: usize,
        wanted: Wanted<'_>,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        qntk_kernel::Error::check_shape(
            "names in the header",
            width,
            header.map_or(width, <[_]>::len),
        )?;
        let is_index = |name: &&String| {
            wanted.skips_index && (name.is_empty() || name.starts_with("Unnamed: 0"))
        };
        let index = header.map_or(0, |names| names.iter().take_while(is_index).count());
        let names = header.map(|names| names[index..].to_vec());
        let mut columns = Self { index, names, width: width - index, ..Self::default() };

        columns.labels = columns.named_labels(wanted.role)?;
        if !wanted.chosen.is_empty() {
            columns.take_chosen(wanted, warnings)?;
            return Ok(columns);
        }
        if let Role::Like(earlier @ Self { chosen: true, .. }) = wanted.role {
            if (&columns.names, columns.width) == (&earlier.names, earlier.width) {
                return Ok(Self { index, ..earlier.clone() });
            }
            // The same places hold in a table that lacks only the labels at its end.
            let lacks_labels = earlier.labels.iter().copied().eq(columns.width..earlier.width);
            if columns.names.is_none()
                && earlier.names.is_none()
                && lacks_labels
                && columns.width < earlier.width
            {
                return Ok(Self { data: earlier.data.clone(), chosen: true, ..columns });
            }
        }
        if let Some(data) = columns.named_data(wanted)? {
            (columns.data, columns.by_name) = (data, true);
            if columns.labels.is_empty() {
                columns.labels = columns.spare_labels(wanted.role, warnings)?;
            }
        } else {
            columns.by_position(wanted, warnings)?;
        }
        let spare = columns.spare();
        if spare.iter().any(|&column| columns.number_of(column, wanted.family).is_some()) {
            warnings.push(format!("the circuit has no data symbol for {}", columns.list(&spare)));
        }
        Ok(columns)
    }

    /// The labels that the user or an earlier header names.
    fn named_labels(&self, role: Role<'_>) -> Result<Vec<usize>> {
        match role {
            Role::Inputs => Ok(Vec::new()),
            Role::Training(labels) => {
                let labels: Vec<_> = labels
                    .iter()
                    .map(|label| self.column("label", label))
                    .collect::<Result<_>>()?;
                let distinct = labels.iter().collect::<HashSet<_>>().len();
                if distinct < labels.len() {
                    return Err(refusal(
                        "the setting `label` names one column twice; name each once",
                    ));
                }
                Ok(labels)
            }
            Role::Like(earlier) => Ok(self.find_all(earlier, &earlier.labels)?.unwrap_or_default()),
        }
    }

    /// Takes the data that the user names, and the labels from the rest.
    fn take_chosen(&mut self, wanted: Wanted<'_>, warnings: &mut Vec<String>) -> Result<()> {
        let positions = self.positions();
        for item in wanted.chosen {
            let ends = item.split_once('-').and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
            match (self.find(&positions, item.trim())?, ends) {
                (Some(column), _) => self.data.push(column),
                (None, Some((first, last))) if first <= last && last < self.width => {
                    self.data.extend::<std::ops::RangeInclusive<usize>>(first..=last);
                }
                _ => self.data.push(self.column("columns", item.trim())?),
            }
        }
        if self.spare().len() + self.data.len() + self.labels.len() != self.width {
            return Err(refusal(
                "the setting `columns` names a column twice, or names the label; name each once",
            ));
        }
        if let Some(symbols) = wanted.symbols.filter(|symbols| symbols.len() != self.data.len()) {
            return Err(refusal(format!(
                "the setting `columns` names {}, but the circuit has {}; name one for each of {}",
                count(self.data.len(), "column"),
                count(symbols.len(), "data symbol"),
                list(symbols)
            )));
        }
        (self.chosen, self.by_name) = (true, self.names.is_some());
        match wanted.role {
            _ if !self.labels.is_empty() => {}
            Role::Like(earlier) if self.names.is_none() && self.width == earlier.width => {
                self.labels = earlier.labels.clone();
                self.labels.retain(|label| !self.data.contains(label));
            }
            role => self.labels = self.spare_labels(role, warnings)?,
        }
        Ok(())
    }

    /// The column that a `setting` gives by its name or position.
    fn column(&self, setting: &str, label: &str) -> Result<usize> {
        let position = || label.parse().ok().filter(|&position| position < self.width);
        self.find(&self.positions(), label)?.or_else(position).ok_or_else(|| {
            let known = match &self.names {
                Some(_) => format!("the header has {}", self.list(&Vec::from_iter(0..self.width))),
                None => "the table has no header".into(),
            };
            refusal(format!(
                "the setting `{setting} = {label}` is no column: {known}; give a name, or a position from 0 to {}",
                self.width.saturating_sub(1)
            ))
        })
    }

    /// The positions of each name, in lower case.
    fn positions(&self) -> HashMap<String, Vec<usize>> {
        let mut positions = HashMap::<_, Vec<_>>::new();
        for (position, name) in self.names.iter().flatten().enumerate() {
            positions.entry(name.to_lowercase()).or_default().push(position);
        }
        positions
    }

    /// The column of this name. Letter case counts only where it tells two columns apart.
    fn find(&self, positions: &HashMap<String, Vec<usize>>, name: &str) -> Result<Option<usize>> {
        let Some(matches) = positions.get(&name.to_lowercase()) else { return Ok(None) };
        let exact: Vec<_> =
            matches.iter().copied().filter(|&i| self.name(i) == Some(name)).collect();
        match (&matches[..], &exact[..]) {
            ([only], _) | (_, [only]) => Ok(Some(*only)),
            _ => Err(refusal(format!(
                "the header has {} more than once; give each column its own name",
                quote(name)
            ))),
        }
    }

    /// The columns with the names that `wanted` have in an earlier table: all of them, or none.
    fn find_all(&self, earlier: &Self, wanted: &[usize]) -> Result<Option<Vec<usize>>> {
        let positions = self.positions();
        let (mut found, mut missing) = (Vec::new(), None);
        for name in wanted.iter().filter_map(|&column| earlier.name(column)) {
            match self.find(&positions, name)? {
                Some(column) => found.push(column),
                None => missing = missing.or(Some(name)),
            }
        }
        match missing {
            _ if found.is_empty() => Ok(None),
            None => Ok(Some(found)),
            Some(name) => Err(unlike_header(&quote(name))),
        }
    }

    /// The data columns, if the header names the family or repeats an earlier header.
    fn named_data(&self, wanted: Wanted<'_>) -> Result<Option<Vec<usize>>> {
        if let Role::Like(earlier @ Self { chosen: true, .. }) = wanted.role
            && let Some(data) = self.find_all(earlier, &earlier.data)?
        {
            return Ok(Some(data));
        }
        let mut family = BTreeMap::new();
        for column in self.spare() {
            if let Some(number) = self.number_of(column, wanted.family)
                && let Some(twin) = family.insert(number, column)
            {
                return Err(refusal(format!(
                    "{} name the same data symbol; rename or remove one",
                    self.list(&[twin, column])
                )));
            }
        }
        // The `x` of a header such as `x,y,z` is a coordinate, not the first of a family.
        let is_bare = |&column: &usize| {
            self.name(column).is_some_and(|n| n.eq_ignore_ascii_case(wanted.family))
        };
        let one_symbol = wanted.symbols.is_some_and(|symbols| symbols.len() == 1);
        if family.is_empty() || (family.values().all(is_bare) && !one_symbol) {
            return match wanted.role {
                Role::Like(earlier) if self.names != earlier.names => {
                    self.find_all(earlier, &earlier.data)
                }
                _ => Ok(None),
            };
        }
        let Some(symbols) = wanted.symbols else {
            let all_of_the_family = self.labels.is_empty() && family.len() == self.width;
            return Ok((!all_of_the_family).then(|| family.into_values().collect()));
        };
        let column = |symbol: &String| {
            feature_number(symbol, wanted.family)
                .and_then(|number| family.get(&number).copied())
                .ok_or_else(|| {
                    refusal(format!(
                        "no column holds the data symbol {symbol}: the header has {}; \
                         add the column, or number the columns as the circuit does",
                        self.list(&Vec::from_iter(family.values().copied()))
                    ))
                })
        };
        symbols.iter().map(column).collect::<Result<_>>().map(Some)
    }

    /// The labels among the columns that are left once names have settled the data.
    fn spare_labels(&self, role: Role<'_>, warnings: &mut Vec<String>) -> Result<Vec<usize>> {
        let mut spare = self.spare();
        match (role, &spare[..]) {
            (Role::Inputs, _) => Ok(Vec::new()),
            (Role::Training(_), []) => {
                Err(refusal("every column is data; add a last column of labels"))
            }
            (Role::Training(_), [_]) => Ok(spare),
            (Role::Training(_), [others @ .., last]) if last + 1 == self.width => {
                warnings.push(self.last_is_label(others));
                Ok(vec![*last])
            }
            (Role::Training(_), _) => Err(refusal(format!(
                "any of {} may be the label; choose with the setting `label`",
                self.list(&spare)
            ))),
            (Role::Like(earlier), _) => {
                let known = earlier.positions();
                spare.retain(|&i| {
                    self.name(i).is_some_and(|n| !known.contains_key(&n.to_lowercase()))
                });
                if spare.is_empty() || earlier.labels.is_empty() {
                    return Ok(Vec::new());
                }
                let last = self.width.saturating_sub(earlier.labels.len())..self.width;
                if !last.eq(spare.iter().copied()) {
                    let label = earlier.list(&earlier.labels);
                    warnings.push(format!("it is read without labels, as it lacks {label}"));
                    return Ok(Vec::new());
                }
                if earlier.names.is_some() {
                    let (label, ours) = (earlier.list(&earlier.labels), self.list(&spare));
                    warnings.push(format!("it lacks {label}, so {ours} is read as the label"));
                }
                Ok(spare)
            }
        }
    }

    fn by_position(&mut self, wanted: Wanted<'_>, warnings: &mut Vec<String>) -> Result<()> {
        match wanted.role {
            Role::Training(_) if self.labels.is_empty() => {
                self.labels.extend(self.width.checked_sub(1));
                let is_like_label = |&column: &usize| {
                    let name = self.name(column).unwrap_or_default().to_lowercase();
                    ["label", "class", "target"].contains(&&*name) || (column == 0 && name == "y")
                };
                if let Some(column) = self.spare().into_iter().find(is_like_label) {
                    warnings.push(self.last_is_label(&[column]));
                }
            }
            Role::Like(earlier) if self.labels.is_empty() => {
                let (data, labels) = (earlier.data.len(), earlier.labels.len());
                if self.width == data + labels {
                    let same_places = !earlier.by_name && earlier.width == self.width;
                    self.labels = if same_places {
                        earlier.labels.clone()
                    } else {
                        (data..self.width).collect()
                    };
                }
                let reordered = (earlier.by_name || earlier.chosen)
                    && !earlier.data.iter().copied().eq(0..data);
                // A table may lack just the labels at its end.
                let both = self.names.as_ref().zip(earlier.names.as_ref());
                let renamed = both.is_some_and(|(own, first)| {
                    own != first && !(own.len() == data && first.starts_with(own))
                });
                if renamed && wanted.needs_like_names {
                    return Err(unlike_header(&earlier.list(&earlier.data)));
                }
                if reordered || renamed {
                    warnings.push(
                        "its columns lack the first table's names, so they match the data symbols by position"
                            .into(),
                    );
                }
            }
            _ => {}
        }
        self.data = self.spare();
        let found = count(self.data.len(), "column");
        let beside = if self.labels.is_empty() { "" } else { " beside the label" };
        match wanted.symbols {
            Some(symbols) if symbols.len() != self.data.len() => Err(refusal(format!(
                "the table has {found}{beside}, but the circuit has {}; make the counts agree, \
                 choose with the setting `columns`, or name the data columns in a header, as the symbols are: {}",
                count(symbols.len(), "data symbol"),
                list(symbols)
            ))),
            None if self.data.is_empty() => {
                Err(refusal(format!("the table has no column{beside}; add the data")))
            }
            _ => Ok(()),
        }
    }

    fn last_is_label(&self, others: &[usize]) -> String {
        let (last, others) = (self.list(&[self.width - 1]), self.list(others));
        format!(
            "the label is the last column, {last}, and not {others}; choose with the setting `label`"
        )
    }

    fn number_of(&self, column: usize, family: &str) -> Option<u64> {
        feature_number(self.name(column)?, family)
    }
}

fn unlike_header(lacking: &str) -> Error {
    refusal(format!(
        "the header lacks {lacking}, which the first table has; give both the same column names"
    ))
}

fn refusal(message: impl Into<String>) -> Error {
    Error::Data(message.into())
}
