//! The grammar, as Rust with holes.
//!
//! | Hole | Becomes |
//! |---|---|
//! | `$T` | an expression of type `T` |
//! | `$*T` | one that changes nothing outside itself, for where Rust holds a borrow |
//! | `$#T`, `$'T`, `$?T` | the type's name, a literal, a pattern |
//! | `$+T`, `$!T` | a new name, a new mutable name |
//! | `$:T`, `$:_`, `$:L` | the label of a `loop` that gives a `T`, of any other loop, of a block that gives the form's type |
//! | `$(`, `$)` | where the new names and labels come into scope, and where they leave it |
//! | `$;`, `$^`, `$@` | statements, a jump, the place that the form changes |
//! | `$[a b]` | one of these words |
//! | `$$`, `$=`, `$%` | a number that is the form's own, the length of its arrays, an index that is mostly within that |
//!
//! | Letter | Type |
//! |---|---|
//! | `T`; `E`, `F` | the form's own; its first and second part |
//! | `U`, `S` | the unsigned and the signed integer as wide as `T` |
//! | `A`, `P`, `N`, `I`, `J`, `R`, `H` | any type, primitive, number but a half, integer, signed integer, float, half |
//! | `O`, `V`, `C`, `D` | `Option<T>`, `[T; _]`, `(T, A)`, `Pair<A, T>` |
//! | `Q`, `W` | `Option<A>`, `[A; _]` |
//! | `b`, `y`, `w`, `z`, `f`, `d`, `o` | `bool`, `u8`, `u32`, `usize`, `f32`, `f64`, `Ordering` |
//!
//! `settled` hides what may differ between devices: a NaN's bits. `+ 0.0` hides the sign of a zero.

use crate::types::*;

/// Forms, and how often to take one of them.
pub type Group = (u32, &'static [&'static str]);

pub fn expressions(ty: &Ty) -> Vec<Group> {
    let mut groups = vec![(3, CONTROL)];
    // Types must not grow without end.
    groups.extend((ty.size() <= 3).then_some((2, UNWRAPPING)));
    let own: &[Group] = match ty {
        _ if ty.is(&UNSIGNED) => &[
            (7, OPERATORS),
            (4, INTEGER),
            (2, UNSIGNED_ONLY),
            (1, MAY_FAIL),
        ],
        _ if ty.is(&SIGNED) => &[
            (7, OPERATORS),
            (4, INTEGER),
            (2, SIGNED_ONLY),
            (1, MAY_FAIL),
        ],
        _ if ty.is(&FLOATS) => &[(5, ANY_FLOAT), (9, FLOAT)],
        _ if ty.is(&HALVES) => &[(7, ANY_FLOAT), (5, HALF)],
        Ty::Plain("bool") => &[(14, COMPARISONS), (8, BOOL)],
        Ty::Plain(_) => &[(12, ORDERING)],
        Ty::Option(part) if part.is_integer() => &[(6, OPTION), (6, CHECKED)],
        Ty::Option(_) => &[(10, OPTION)],
        Ty::Array(..) => &[(2, &["[$E; $=]"])],
        Ty::Tuple(_) => &[(8, &["($E, $F)"])],
        Ty::Pair(_) => &[(8, PAIR)],
    };
    groups.extend(own);
    groups.extend(match ty {
        Ty::Plain("u8") => Some((2, U8)),
        Ty::Plain("u32") => Some((4, U32)),
        Ty::Plain("u64") => Some((1, &["settled($d).to_bits()", "$w as u64 * $w as u64"][..])),
        Ty::Plain("i64") => Some((2, &["$J as i32 as i64 * $J as i32 as i64"][..])),
        _ => None,
    });
    groups
}

/// Statements that change a place of this type.
pub fn changes(ty: &Ty) -> Vec<Group> {
    let own: &[&str] = match ty {
        _ if ty.is_integer() => &[
            "$@ $[+= -= *= &= |= ^=] $T;",
            "$@ $[<<= >>=] $I;",
            "$@ $[/= %=] $T | 1;",
        ],
        _ if ty.is(&FLOATS) => &["$@ $[+= -= *= /=] $T;"],
        Ty::Plain("bool") => &["$@ $[&= |= ^=] $T;"],
        Ty::Option(_) => &[
            "note($@.take(), seen);",
            "{ let t = $E; if let Some(it) = &mut $@ { *it = t; } }",
        ],
        Ty::Array(..) => ARRAY_CHANGES,
        Ty::Tuple(_) => &["{ let t = $E; let (it, _) = &mut $@; *it = t; }"],
        _ => &["$@ = $T;"],
    };
    vec![(3, own), (2, &["$@ = $T;"]), (1, CHANGES)]
}

const CONTROL: &[&str] = &[
    "if $b { $T } else { $T }",
    "if $b { $( $; $T $) } else { $( $; $T $) }",
    "if $b { $T } else if $b { $^ } else { $T }",
    "if let $?A = $A $( && $b { $T $) } else { $T }",
    "match $A { $?A $( => $T, $) $?A $( if $*b => $T, $) _ => $T }",
    "match $I { $?I $( => $T, $) $?I $( => { $^ } $) $+I $( => $T $) }",
    "match $Q { Some($+A) $( => $T, $) None => $T }",
    "{ $( $; $T $) }",
    "{ let t = $T; let t = if $b { t } else { $T }; t }",
    "{ let mut t = $T; let first = t; t = $T; if $b { first } else { t } }",
    "match &($P, $T) { &($?P, t) $( => t, $) (_, t) => *t }",
    "{ let t = $T; let pick = op!(|u: $#T, test: bool| if test { t } else { u }); (pick)($T, $b) }",
    "$:L: { $( $; $T $) }",
    "{ let mut n$$ = $w % 4; $:T: loop { if n$$ == 0 { break $T; } n$$ -= 1; $( $; $) } }",
];

const UNWRAPPING: &[&str] = &[
    "$O.unwrap_or($T)",
    "$O.or(Some($T)).unwrap()",
    "$V[$%]",
    "$V.get($*z).copied().unwrap_or($T)",
    "*$V.$[first last]().unwrap()",
    "[$'T, $'T, $'T, $'T, $'T, $'T, $'T, $'T, $'T, $'T][$z % 10]",
    "[$'T, $'T, $'T][$z % 2..][$z % 2]",
    "[$T, $T, $T][1..][$*z % 2]",
    "[$T, $T, $T].split_at(1).1[$*z % 2]",
    "match $O.zip($Q) { Some((t, _)) => t, None => $T }",
    "$C.0",
    "$D.right",
];

const OPERATORS: &[&str] = &[
    "$T $[+ - * & | ^] $T",
    "$T $[+ - *] $T",
    "$T $[+ - * & | ^ / %] $[1 2 3 7 16 100 127]",
    "$T $[/ %] ($T | 1)",
    "$T $[<< >>] $I",
    "$T $[<< >>] $[0 1 3 7 8 15 16 31 32 33 63 64]",
    "!$T",
    "&$T $[+ * ^ >>] &$*T",
    "$N as $#T",
    "$I as $#T",
    "$[$b $o] as $#T",
];

const INTEGER: &[&str] = &[
    "$T.$[min max midpoint]($T)",
    "$T.$[wrapping saturating]_$[add sub mul]($T)",
    "$T.$[wrapping_div wrapping_rem saturating_div]($T | 1)",
    "$T.$[div_euclid rem_euclid]($T | 1)",
    "$T.$[wrapping_shl wrapping_shr rotate_left rotate_right]($w)",
    "$T.$[pow wrapping_pow saturating_pow]($w % 9)",
    "$T.$[swap_bytes reverse_bits wrapping_neg]()",
    "{ let ($+T, $+b) = $T.overflowing_$[add sub mul]($T); $( $T $) }",
    "$O.unwrap_or_default()",
];

const MAY_FAIL: &[&str] = &[
    "$T $[/ %] $T",
    "$T.clamp($T, $T | 1 << 6)",
    "$T.isqrt()",
    "$O.unwrap()",
];

const UNSIGNED_ONLY: &[&str] = &[
    "$T.$[abs_diff div_ceil next_multiple_of]($T | 1)",
    "$S.abs_diff($S)",
    "$S.$[unsigned_abs cast_unsigned]()",
    "$T.$[isqrt next_power_of_two]()",
    "$T.wrapping_add_signed($S)",
    "$T.$[carrying_add borrowing_sub]($T, $b).0",
    "$T.carrying_mul_add($T, $T, $T).$[0 1]",
    "<$#T>::from($[$b $y])",
];

const SIGNED_ONLY: &[&str] = &[
    "-$T",
    "$T.$[abs wrapping_abs saturating_abs saturating_neg signum]()",
    "$U.cast_signed()",
];

const U8: &[&str] = &[
    "$T.to_ascii_$[lower upper]case()",
    "b\"a table of bytes\"[$z % 17]",
    "b\"a table of bytes\"[$z % 9..].get($z % 16).copied().unwrap_or($T)",
];

const U32: &[&str] = &[
    "$I.$[count leading trailing]_$[ones zeros]()",
    "$I.checked_$[ilog2 ilog10]().unwrap_or($T)",
    "settled($f).to_bits()",
];

const ANY_FLOAT: &[&str] = &[
    "$T $[+ - * /] $T",
    "$T $[+ - * / %] $T",
    "$T * $T $[+ -] $T",
    "-$T",
    "$T.copysign(settled($T))",
    "$T.signum()",
    "$#T::from_bits($U)",
];

const FLOAT: &[&str] = &[
    "$N as $#T",
    "$R as $#T",
    "$H.to_$#T()",
    "$T.$[abs sqrt recip floor ceil trunc fract round round_ties_even]()",
    "$T.mul_add($T, $T)",
    "$T.$[min max]($T) + 0.0",
    "$T.clamp(-$[0.0 1.0 1e10], $[0.0 0.5 300.0])",
    "$T $[+ - * /] $[0.0 -0.0 1.0 -1.0 2.0 0.1 3.0]",
];

const HALF: &[&str] = &["$#T::from_f32($f)", "$T.$[min max]($T) + $#T::ZERO"];

const COMPARISONS: &[&str] = &[
    "$P $[== != < <= > >=] $*P",
    "$N $[== != < <= > >=] $N",
    "($I as $[u32 u64] $[& >> / %] $[1 7 31]) $[< <= > >=] $[0 1 6 7 8 31 32]",
    "$I & $[1 2 4 64] $[== !=] 0",
];

const BOOL: &[&str] = &[
    "$T $[&& ||] $T",
    "$T $[&& || & | ^] $T",
    "!$T",
    "matches!($A, $?A $( if $*b $))",
    "matches!($A, $?A)",
    "$Q.is_$[some none]()",
    "$[$R $H].is_$[nan finite infinite]()",
    "settled($[$R $H]).is_sign_$[negative positive]()",
    "$J.is_$[negative positive]()",
    "$I.overflowing_$[add sub mul]($I).1",
    "$w.$[is_power_of_two() is_multiple_of($w)]",
    "$y.is_ascii$[() _digit() _alphabetic() _hexdigit() _punctuation() _whitespace()]",
    "($N$[.. ..=]$N).contains(&$N)",
    "[$N, $N, $N].contains(&$N)",
    "$o.is_$[lt le eq ne ge gt]()",
    "$o $[== != < >=] $*o",
];

const ORDERING: &[&str] = &[
    "$I.cmp(&$*I)",
    "($I, [$b, $b]).cmp(&($I, [$b, $b]))",
    "settled($R).total_cmp(&settled($R))",
    "$P.partial_cmp(&$*P).unwrap_or($T)",
    "$T.reverse()",
    "$T.then($T)",
];

const OPTION: &[&str] = &[
    "Some($E)",
    "$b.then_some($E)",
    "$T.$[or xor]($T)",
    "$Q.and($T)",
    "[$E, $E].get($z % 4).copied()",
];

const CHECKED: &[&str] = &[
    "$E.checked_$[add sub mul div rem]($E)",
    "$E.checked_$[shl shr pow]($w % 70)",
    "$E.checked_neg()",
];

const PAIR: &[&str] = &["Pair { left: $E, right: $F }", "Pair { right: $F, ..$T }"];

const CHANGES: &[&str] = &[
    "($@, _) = ($T, $P);",
    "{ let mut t = $T; for _ in 0..$y % 4 { std::mem::swap(&mut $@, &mut t); } }",
    "{ let (t, test) = ($T, $b); match $@ { ref mut it if test => *it = t, _ => {} } }",
    "{ let t = $T; note(std::mem::replace(&mut $@, t), seen); }",
    "{ let (t, test) = ($T, $b); set_if(&mut $@, t, test); }",
];

const ARRAY_CHANGES: &[&str] = &[
    "{ let (i, j) = ($%, $%); $@.swap(i, j); }",
    "$@.reverse();",
    "{ let t = $T; $@[1..].copy_from_slice(&t[..$= - 1]); }",
    "{ let t = $E; let [.., it] = &mut $@; *it = t; }",
    "{ let t = $E; $@.fill(t); }",
    "{ let (t, i) = ($E, $z % 5); if let Some(it) = $@.get_mut(i) { *it = t; } }",
    "{ let mut t = $E; for it in $@.iter_mut() { std::mem::swap(it, &mut t); } }",
];

pub const STATEMENTS: &[Group] = &[(6, BINDINGS), (4, BRANCHES), (4, LOOPS)];
pub const OBSERVATION: &str = "note($A, seen);";

const BINDINGS: &[&str] = &[
    "let $+A = $A; $(",
    "let $!A = $A; $(",
    "let $!A: $#A = $A; $(",
    "let $!N = $'N; $(",
    "let [$!N, $!N] = [$N, $N]; $(",
    "let ($!A, $+P) = ($A, $P); $(",
    "let $+A = { let t$$; if $b { t$$ = $A; } else { t$$ = $A; } t$$ }; $(",
];

const BRANCHES: &[&str] = &[
    "if $b { $( $; $) }",
    "if $b { $( $; $) } else { $( $; $) }",
    "if $b { $^ }",
    "if $b { $( $; $^ $) }",
    "match $A { $?A $( => { $; } $) $?A $( => { $; } $) _ => {} }",
    "let Some($+A) = $Q else { $^ }; $(",
    "let $+A = $Q?; $(",
    "assert!($b || $b);",
];

const LOOPS: &[&str] = &[
    "$:_: for $+I in 0..($I & 3) { $( $; $) }",
    "{ let t = $I; $:_: for $+I in (t$[.. ..=]t.saturating_add($I & 7))$[.rev() .step_by(2) .step_by($z%3+1)] { $( $; $) } }",
    "$:_: for ($+z, $+y) in (($y & 3)$[.. ..=]($y & 7))$[.enumerate() .step_by(2).rev().enumerate() .enumerate().rev()] { $( $; $) }",
    "$:_: for $+A in $W { $( $; $) }",
    "{ let t = $W; $:_: for ($+z, &$+A) in t.iter().enumerate()$[.rev() .step_by(2)] { $( $; $) } }",
    "$:_: for &$+y in &b\"a table of bytes\"[$z % 4..$z % 4 + 3] { $( $; $) }",
    "#[unroll] $:_: for $+I in 0..($[2 3] as $#I) { $( $; $) }",
    "{ let mut n$$ = 0; $:_: while n$$ < 3 && $b { n$$ += 1; $( $; $) } }",
    "{ let mut n$$ = 0; $:_: while let Some($+A) = $Q && n$$ < 3 { n$$ += 1; $( $; $) } }",
    "{ let mut n$$ = $y % 4; $:_: loop { if n$$ == 0 { break; } n$$ -= 1; $( $; $) } }",
];
