//! Finding the token at which a running count or weight reaches a goal, with no sort.
//!
//! Top-k, top-p and the draw are all this search, and one histogram serves them all. The bin that
//! holds the goal is listed: a row's as a shortlist, and a shortlist's as a few *finalists*, which
//! are ranked pair by pair. A bin that is too full for that is first divided again.

use super::{
    bins::{ByScore, divide, measure},
    list::{List, Listed, Shortlist},
    pool::{Amount, Greatest, Pooled, is_leader},
    ranking::{Place, Stretch, rank},
    survey::{Survey, Tokens},
};
use crate::token::Scale;
use warpkit::{DeviceType, prelude::*};

/// The tail of logits is seldom longer, and a wrong span only costs time.
const LONGEST_SPAN: f32 = 32.0;

/// Tokens that can be searched, and what they are searched with.
#[device]
pub trait Search: DeviceType + Copy {
    type Source: Tokens;
    /// What searches at one scale share.
    type Index: DeviceType + Copy;

    fn tokens(self) -> Self::Source;

    fn index(self, scale: Scale) -> Self::Index;

    /// All the tokens. Their weight is zero if it is not known yet.
    fn total(self, index: Self::Index) -> Amount;

    /// Where the running count or weight first reaches `goal`, which that of all the tokens does.
    /// Consecutive searches take different turns.
    fn find(self, index: Self::Index, scale: Scale, goal: Amount, turn: u32) -> Place;
}

/// Lists, in the crew's leader, tokens among which `goal` is reached. Also gives what comes before
/// them, and their bin of `bins`, of which this thread's stands at `mine`.
#[device]
fn narrow<'a, S: Tokens>(
    tokens: S,
    bins: ByScore,
    mine: Stretch,
    scale: Scale,
    goal: Amount,
    list: List<'a>,
    words: &[Atomic<u32>],
) -> (Listed<'a>, Amount, u32) {
    let crew = tokens.crew();
    list.clear();
    if crew.blocks > 1 {
        crew.sync();
    }
    let (bin, stretch) = mine.crossing(goal);
    let (mut before, mut count) = (stretch.before, stretch.count());
    if count <= list.room() {
        tokens.select(bins, bin, list);
    } else {
        let mut keys = divide(tokens, bins, bin);
        loop {
            let (part, stretch) = measure(tokens, keys, scale, words)
                .0
                .crossing(goal.minus(before));
            (before, count) = (before.plus(stretch.before), stretch.count());
            if count <= list.room() {
                tokens.select(keys, part, list);
                break;
            }
            keys = divide(tokens, keys, part);
        }
    }
    block::sync();
    if crew.blocks > 1 {
        list.hand_over(crew);
        crew.sync();
    }
    (list.first(count), before, bin)
}

#[derive(Clone, Copy, Value)]
pub struct ListIndex {
    /// This thread's bin, or its finalist if the list is short.
    stretch: Stretch,
    /// That finalist's key.
    key: u64,
    total: Amount,
}

/// The search of a list, by one block.
#[derive(Clone, Copy, Value)]
pub struct ListSearch<'a> {
    tokens: Listed<'a>,
    bins: ByScore,
    words: &'a [Atomic<u32>],
    /// The most finalists. A list of no more is short, and is ranked once and for all.
    most: usize,
}

#[device]
impl<'a> ListSearch<'a> {
    pub fn new(survey: Survey<'a>, shortlist: Shortlist<'a>) -> Self {
        Self {
            tokens: shortlist.list.first(shortlist.listed.count),
            bins: ByScore::new(
                survey.best,
                (survey.best - shortlist.least).min(LONGEST_SPAN),
                f32::MIN,
            ),
            words: shortlist.words,
            most: survey.row.form.policy.groups,
        }
    }

    fn is_short(self) -> bool {
        self.tokens.len as usize <= self.most
    }
}

#[device]
impl<'a> Search for ListSearch<'a> {
    type Source = Listed<'a>;
    type Index = ListIndex;

    fn tokens(self) -> Listed<'a> {
        self.tokens
    }

    fn index(self, scale: Scale) -> ListIndex {
        if self.is_short() {
            let (key, stretch) = rank(self.tokens, scale, self.most);
            return ListIndex {
                stretch,
                key,
                total: Amount {
                    count: self.tokens.len,
                    mass: 0,
                },
            };
        }
        let (stretch, total) = measure(self.tokens, self.bins, scale, self.words);
        ListIndex {
            stretch,
            key: 0,
            total,
        }
    }

    fn total(self, index: ListIndex) -> Amount {
        index.total
    }

    fn find(self, index: ListIndex, scale: Scale, goal: Amount, turn: u32) -> Place {
        let (mut key, mut stretch, mut before) = (index.key, index.stretch, Amount::NOTHING);
        if !self.is_short() {
            let narrowed = narrow(
                self.tokens,
                self.bins,
                stretch,
                scale,
                goal,
                List::new(self.most),
                self.words,
            );
            ((key, stretch), before) = (rank(narrowed.0, scale, self.most), narrowed.1);
        }
        let place = &mut block::shared::<Place>(4)[turn as usize % 4];
        if stretch.holds(goal.minus(before)) {
            *place = Place {
                key,
                through: before.plus(stretch.through),
            };
        }
        block::sync();
        *place
    }
}

/// The search of a whole row, by its cluster.
#[derive(Clone, Copy, Value)]
pub struct RowSearch<'a> {
    survey: Survey<'a>,
    bins: ByScore,
    list: List<'a>,
    words: &'a [Atomic<u32>],
}

#[device]
impl<'a> RowSearch<'a> {
    /// Of the tokens that score at least `least`. It takes over the memory of the shortlist.
    pub fn new(survey: Survey<'a>, least: f32, shortlist: Shortlist<'a>) -> Self {
        let span = (3.0 * (survey.best - survey.guess)).min(LONGEST_SPAN);
        Self {
            survey,
            bins: ByScore::new(survey.best, span, least),
            list: shortlist.list,
            words: shortlist.words,
        }
    }
}

#[device]
impl<'a> Search for RowSearch<'a> {
    type Source = Survey<'a>;
    /// What comes before each bin, and then the total. Registers are too scarce for it.
    type Index = &'a [Amount];

    fn tokens(self) -> Survey<'a> {
        self.survey
    }

    fn index(self, scale: Scale) -> &'a [Amount] {
        let (edges, me) = (
            block::shared(block::thread_count() + 1),
            block::thread_index(),
        );
        let (mine, _) = measure(self.survey, self.bins, scale, self.words);
        edges[me + 1] = mine.through;
        if me == 0 {
            edges[0] = Amount::NOTHING;
        }
        block::sync();
        edges
    }

    fn total(self, edges: &'a [Amount]) -> Amount {
        edges[block::thread_count()]
    }

    fn find(self, edges: &'a [Amount], scale: Scale, goal: Amount, _turn: u32) -> Place {
        let mine = Stretch {
            before: edges[block::thread_index()],
            through: edges[block::thread_index() + 1],
        };
        let (tokens, before, bin) = narrow(
            self.survey,
            self.bins,
            mine,
            scale,
            goal,
            self.list,
            self.words,
        );
        let mut found = (Greatest::NOTHING, Amount::NOTHING);
        if is_leader() {
            let list = ListSearch {
                tokens,
                bins: self.bins.within(bin),
                words: self.words,
                most: self.survey.row.form.policy.groups,
            };
            let place = list.find(list.index(scale), scale, goal.minus(before), 0);
            if block::thread_index() == 0 {
                found = (Greatest(place.key), before.plus(place.through));
            }
        }
        let (key, through) = self.survey.crew().pool(found);
        Place {
            key: key.0,
            through,
        }
    }
}
