"""English words that tell where a sentence ends, in lower case and without a last full stop."""

# Abbreviations that never end a sentence.
TITLES = """mr mrs ms messrs mme mlle dr drs prof gov sen rep lt col sgt capt cpl maj adm cmdr supt
insp hon pres pvt p.s fr mt vs v.s e.g i.e eg ie cf viz approx incl esp"""

# Abbreviations that may.
ABBREVIATIONS = """co bros pty jr sr esq st ave blvd rd ft dept univ assn govt
inst natl intl al ed eds trans rev gen est ca resp excl misc sp spp subsp var ph.d jan feb apr jun
jul aug sep sept oct nov dec tel ext ibid supp cir"""

# Abbreviations that end a company's name, and so the sentence too if another name follows...
COMPANY_SUFFIXES = "inc corp ltd plc llc"

# ...unless it starts with one of these, as in "Acme Inc. Chairman Omar Tell".
AFTER_COMPANIES = """chief chairman chairwoman chair president vice executive senior managing
general director founder board group holdings class series annual monday tuesday wednesday
thursday friday saturday sunday"""

# Abbreviations that end a sentence before any capitalised word, since no name follows them.
FINAL_ABBREVIATIONS = "etc i.v i.m i.p s.c p.o b.i.d t.i.d q.i.d q.d"

# Abbreviations only before a number.
BEFORE_NUMBERS = """no nos nr fig figs tab eq eqs eqn ref refs vol vols pp ch chap sec sect art arts
para pt op mar ex app stat cl pl fl suppl min max avg rs div"""

# These with a full stop are abbreviations to spaCy if capitalised, and otherwise ordinary words.
ORDINARY_WORDS = "ark del id ill la mar mass miss mo ore pa wash"

# A letter after these is no initial, so "vitamin D." can end a sentence.
LETTERED = """vitamin hepatitis influenza group type class phase stage grade war plan appendix annex
exhibit figure fig table section part series protein factor cyclosporin cyclosporine amphotericin"""

# After an abbreviation, these start a sentence even where there are no capitals to go by.
STARTERS = "he she it they we i you this these those there his her their our however the but"

# No headline or list item ends with one of these.
LINKS = """a an the of to for with by from at in into as than and or but nor that which whose is are
was were has have had its their his our your my"""

# After a quoted question, these name its speaker.
REPORTING_VERBS = "said says asked asks replied cried shouted wrote added exclaimed"
