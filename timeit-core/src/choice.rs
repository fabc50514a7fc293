//! Enums that users choose by a word, in settings, flags and files alike.

use crate::error::Error;

/// Defines such an enum with its `Display` and `FromStr`, so that a word stands in one place.
/// Words after a `|` are accepted too.
macro_rules! choice {
    ($(#[$meta:meta])* $vis:vis enum $name:ident as $what:literal {
        $($(#[$variant_meta:meta])* $variant:ident = $word:literal $(| $alias:literal)*,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        $vis enum $name {
            $($(#[$variant_meta])* #[doc = ""] #[doc = concat!("Spelled `", $word, $("` or `", $alias,)* "`.")] $variant,)*
        }

        impl $name {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant),*];

            pub(crate) const fn word(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.word())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::error::Error;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                $($(if word.trim().eq_ignore_ascii_case($alias) {
                    return Ok(Self::$variant);
                })*)*
                $crate::choice::choose(word, $what, Self::ALL, Self::word)
            }
        }
    };
}
pub(crate) use choice;

pub(crate) fn choose<T: Copy>(
    given: &str,
    what: &str,
    choices: &[T],
    word: fn(T) -> &'static str,
) -> Result<T, Error> {
    let mut choices = choices.iter().copied();
    let words = choices.clone().map(word);
    choices.find(|&choice| word(choice).eq_ignore_ascii_case(given.trim())).ok_or_else(|| {
        let words = words.collect::<Vec<_>>().join(", ");
        Error::new(format!("unknown {what} {given:?}; choose from {words}"))
    })
}
