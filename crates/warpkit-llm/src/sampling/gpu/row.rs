//! Reading the scores of a row: its logits, under its mask and with its patches.

use super::Policy;
use crate::{
    matrix::{Format, Rows},
    sampling::edits::mark_words,
    token::Token,
};
use warpkit::{DeviceType, num, prelude::*};

/// Four words that move as one.
#[derive(Clone, Copy, Value)]
#[repr(align(16))]
pub struct Vector(pub [u32; 4]);

/// What a kernel is compiled for.
#[derive(Clone, Copy, Debug, Value)]
pub struct Form {
    pub policy: Policy,
    pub format: Format,
    /// Whether every row is made of whole vectors.
    pub is_aligned: bool,
    pub has_mask: bool,
    pub has_patches: bool,
}

/// Where the rows of the logits and of the mask lie.
#[derive(Clone, Copy, Debug, Value)]
pub struct Places {
    pub logits: Rows,
    pub mask: Rows,
}

/// What a pass does with some of a thread's tokens. It may see absent ones.
#[device]
pub trait Visitor: DeviceType {
    fn visit(&mut self, tokens: &[Token]);
}

/// A visitor gets this many tokens at once, which leaves it registers of its own.
const MOST_VISITED: usize = 16;

/// A head of a few tokens, whole vectors, and a tail.
#[derive(Clone, Copy, Value)]
pub struct Row<'a> {
    halves: &'a [u16],
    vectors: &'a [Vector],
    head: u32,
    mask: &'a [u32],
    marks: &'a [u32],
    patches: &'a [u32],
    pub form: Form,
}

#[device]
impl<'a> Row<'a> {
    pub fn new(
        logits: &'a [u16],
        [mask, marks, patches]: [&'a [u32]; 3],
        places: Places,
        form: Form,
        row: usize,
    ) -> Self {
        let halves = places.logits.of(logits, row);
        // SAFETY: any bits make a vector.
        let (head, vectors, _) = unsafe { halves.align_to::<Vector>() };
        let len = halves.len() / form.format.halves();
        let (words, patched) = if form.has_patches {
            (mark_words(len), len)
        } else {
            (0, 0)
        };
        Self {
            halves,
            vectors,
            head: if form.is_aligned {
                0
            } else {
                (head.len() / form.format.halves()) as u32
            },
            mask: if form.has_mask {
                places.mask.of(mask, row)
            } else {
                mask
            },
            marks: &marks[row * words..][..words],
            patches: &patches[row * patched..][..patched],
            form,
        }
    }

    pub fn len(self) -> u32 {
        (self.halves.len() / self.form.format.halves()) as u32
    }

    pub fn vectors(self) -> u32 {
        self.vectors.len() as u32
    }

    pub fn per_vector(self) -> usize {
        8 / self.form.format.halves()
    }

    /// The id of a vector's first token.
    pub fn start_of(self, vector: u32) -> u32 {
        self.head + vector * self.per_vector() as u32
    }

    /// The vectors in a step of a pass that does much for each token.
    pub fn few_loads(self) -> usize {
        self.form.policy.loads.min(self.form.format.halves())
    }

    pub fn has_valid_edits(self) -> bool {
        !self.form.has_patches || self.marks[self.marks.len() - 1] == 0
    }

    pub fn token(self, id: u32) -> Token {
        let (word, bit) = (id as usize / 32, 1 << (id % 32));
        let mut score = self.form.format.read(self.halves, id as usize);
        if self.form.has_patches && self.marks[word] & bit != 0 {
            score = f32::from_bits(self.patches[id as usize]);
        }
        if self.form.has_mask && self.mask[word] & bit == 0 {
            score = f32::NEG_INFINITY;
        }
        Token { score, id }
    }

    /// This thread's token outside the vectors. The cluster's first threads have the head, and its
    /// last ones the tail.
    pub fn loose(self) -> Token {
        let me = cluster::thread_index() as u32;
        let from_end = cluster::thread_count() as u32 - me;
        let id = if me < self.head {
            me
        } else {
            self.len().wrapping_sub(from_end)
        };
        let is_loose = (me < self.head) | (from_end <= self.len() - self.start_of(self.vectors()));
        if !self.form.is_aligned & is_loose {
            self.token(id)
        } else {
            Token::ABSENT
        }
    }

    /// Loads `count` vectors that lie `step` apart, and then shows `visitor` their tokens. Those from
    /// vector `end` on are absent.
    pub fn visit<V: Visitor>(self, first: u32, step: u32, end: u32, count: usize, visitor: &mut V) {
        let (format, width, end) = (self.form.format, self.per_vector(), end.min(self.vectors()));
        let absent = match format {
            Format::F32 => 0xff80_0000,
            Format::Bf16 => 0xff80_ff80,
            Format::F16 => 0xfc00_fc00,
        };
        let vectors = registers(Vector([absent; 4]), count);
        let (allowed, marked) = (registers(u32::MAX, count), registers(0, count));
        #[unroll]
        for at in 0..count {
            let vector = first + at as u32 * step;
            if vector < end {
                // SAFETY: `end` is at most the number of vectors, and bits cover all their tokens.
                unsafe {
                    vectors[at] = *self
                        .vectors
                        .get_unchecked(first as usize + at * step as usize);
                    if self.form.has_mask {
                        allowed[at] = self.bits(self.mask, vector);
                    }
                    if self.form.has_patches {
                        marked[at] = self.bits(self.marks, vector);
                    }
                }
            }
        }
        let batch = MOST_VISITED / width;
        let tokens = registers(Token::ABSENT, MOST_VISITED);
        #[unroll]
        for at in 0..count {
            let start = self.start_of(first + at as u32 * step);
            #[unroll]
            for item in 0..width {
                let per_word = width / 4;
                let mut score = format.unpack(vectors[at].0[item / per_word], item % per_word);
                if marked[at] & 1 << item != 0 {
                    // SAFETY: only a vector of the row has marks, and each token has a patch.
                    score = f32::from_bits(unsafe {
                        *self.patches.get_unchecked(start as usize + item)
                    });
                }
                if allowed[at] & 1 << item == 0 {
                    score = f32::NEG_INFINITY;
                }
                tokens[at % batch * width + item] = Token {
                    score,
                    id: start + item as u32,
                };
            }
            if ((at + 1) % batch == 0) | (at + 1 == count) {
                visitor.visit(&tokens[..(at % batch + 1) * width]);
            }
        }
    }

    /// The bits of a vector's tokens, from the lowest.
    ///
    /// # Safety
    /// `words` has a bit for each of them.
    unsafe fn bits(self, words: &[u32], vector: u32) -> u32 {
        let (first, last) = (self.start_of(vector), self.start_of(vector + 1) - 1);
        // SAFETY: the caller's promise.
        unsafe {
            let low = *words.get_unchecked((first / 32) as usize);
            let high = if self.form.is_aligned {
                0
            } else {
                *words.get_unchecked((last / 32) as usize)
            };
            num::funnel_shr(high, low, first % 32)
        }
    }
}
