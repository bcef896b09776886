//! Labels, by which a store can filter a list without learning what the filter is.
//!
//! A listed row has one label for each combination of its scope, tool and requester. So any filter is a single label
//! under each key of the ring, and one look into an index.

use super::Subject;
use crate::KeyRing;
use crate::crypto::bits::Bits;
use crate::crypto::keys::Key;
use crate::fields::FieldWriter;
use crate::protocol::Filter;

type Fields<'a> = [Option<&'a str>; 3];

fn label(key: &Key, fields: Fields<'_>) -> String {
    let mut bytes = Vec::with_capacity(128);
    bytes.extend_from_slice(b"label");
    for (place, field) in (0..).zip(fields) {
        if field.is_some() {
            FieldWriter(&mut bytes).bytes([place]).text(field);
        }
    }
    let tag = key.index.tag(&bytes);
    Bits::<8>(tag.0.first_chunk().copied().unwrap_or_default()).hex().as_str().into()
}

impl Subject<'_> {
    fn fields(&self) -> Fields<'_> {
        [self.scope, Some(self.tool), self.requester]
    }

    pub(super) fn labels(&self, key: &Key) -> Vec<String> {
        let mut combinations: Vec<Fields<'_>> = vec![[None; 3]];
        for (place, field) in self.fields().into_iter().enumerate().filter(|(_, field)| field.is_some()) {
            for mut combination in combinations.clone() {
                if let Some(slot) = combination.get_mut(place) {
                    *slot = field;
                }
                combinations.push(combination);
            }
        }
        combinations.into_iter().skip(1).map(|fields| label(key, fields)).collect()
    }
}

impl Filter {
    fn fields(&self) -> Fields<'_> {
        [self.scope.as_deref(), self.tool.as_deref(), self.requester.as_deref()]
    }

    pub(crate) fn labels(&self, keys: &KeyRing) -> Vec<String> {
        let fields = self.fields();
        keys.iter().filter(|_| fields != [None; 3]).map(|key| label(key, fields)).collect()
    }

    /// A row from before labels has none, so a store gives it for any filter and this has the last word.
    pub(super) fn admits(&self, subject: &Subject<'_>) -> bool {
        self.fields().into_iter().zip(subject.fields()).all(|(wanted, own)| wanted.is_none() || wanted == own)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_has_the_label_of_every_filter_that_admits_it_and_of_no_other() {
        let keys = KeyRing::new(["a secret that is only used in tests"]).unwrap();
        let subject =
            Subject { tool: "a", destination: None, scope: Some("b"), call_id: None, requester: Some("a") };
        let own = subject.labels(&keys.current);
        let values = [None, Some("a"), Some("b"), Some("")].map(|value| value.map(String::from));
        for number in 1..64 {
            let [scope, tool, requester] = [1, 4, 16].map(|digit| values[number / digit % 4].clone());
            let filter = Filter { scope, tool, requester };
            assert_eq!(own.contains(&filter.labels(&keys)[0]), filter.admits(&subject), "filter {number}");
        }
    }
}
