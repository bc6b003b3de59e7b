"""What a column's name says about its content."""

import re
from functools import cache

from lberlib.comparison._tables.text import fold_case

# The patterns match the name's words in lower case, separated by single spaces.
_NUMBER_WORD = r"(id|no|nr|num|number|#|code|key)"
_PERSON_ID = re.compile(
    rf"(patient|subject|participant|person)( ?({_NUMBER_WORD}|name))?|(pat|pt|subj) ?{_NUMBER_WORD}"
    rf"|mrn|usubjid|medical record ?{_NUMBER_WORD}"
)
_ID = re.compile(
    r".*\b(id|pid|urn|ssn|uuid|guid|mrn|identifier)|id(no|nr|num)?\b.*"
    rf"|(hospital|admission|encounter|episode|record|case|chart) ?{_NUMBER_WORD}|chart"
    rf"|(nhs|national|social security) ?{_NUMBER_WORD}"
)
_POSSIBLE_ID = re.compile(
    rf"(.* )?({_NUMBER_WORD}|record|case|ref|reference|accession|barcode|serial)"
    r"|(no|nr) (?!(of|de) ).*|.*(nummer|numero|número|numéro).*"
)
_ROW_NUMBER = re.compile(r"unnamed \d+|index|(row|line)( ?(id|no|number|names?))?|no|nr|#|obs")
_PERSON_NAME = re.compile(
    r"((patient|pt)( s)? ?)?"
    r"((first|last|given|family|middle|maiden|full|christian|sur|fore|f|l) ?)?names?( \d)?"
    r"|(patient )?initials|(vor|nach|familien)name|nom|prénom|prenom|nombre|apellidos?|(cog)?nome"
)
_CONTACT_DETAIL = re.compile(
    r"((patient|home|street) )?(address|e ?mail( address)?|(tele)?phone( (no|number))?)"
)
_DATE = re.compile(
    r".*(\b(date|dated|datetime|timestamp|dob|dt|born|admitted|discharged|fecha)\b|datum).*"
    r"|(birth|visit|adm|admit|admission|start|end) ?(date|day)"
)
_QUANTITY = re.compile(
    r".*\b(age|time|futime|(day|week|month|year|hour)s?|visit|weight|height|dose|score|count)\b.*"
)
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?=#)")
_WORD = re.compile(r"[^\W_]+|#")


def is_person_id_name(name: str) -> bool:
    """Return whether a name is that of a person's identifier, like ``subject`` or ``MRN``."""
    return bool(_PERSON_ID.fullmatch(_split_words(name)))


def is_id_name(name: str) -> bool:
    """Return whether a name is that of any identifier, like ``scan_id`` or ``Record #``."""
    return is_person_id_name(name) or bool(_ID.fullmatch(_split_words(name)))


def is_possible_id_name(name: str) -> bool:
    """Return whether a name suits an identifier, even if, like ``copy number``, it need not."""
    is_possible = bool(_POSSIBLE_ID.fullmatch(_split_words(name)))
    return is_possible or is_id_name(name) or is_row_number_name(name)


def is_row_number_name(name: str) -> bool:
    """Return whether a name says that the column numbers rows, and not patients."""
    return bool(_ROW_NUMBER.fullmatch(_split_words(name)))


def is_person_name(name: str) -> bool:
    """Return whether a column holds people's names, or a part of them."""
    return bool(_PERSON_NAME.fullmatch(_split_words(name)))


def is_personal_detail_name(name: str) -> bool:
    """Return whether a column holds people's names or contact details."""
    return is_person_name(name) or bool(_CONTACT_DETAIL.fullmatch(_split_words(name)))


def is_date_name(name: str) -> bool:
    """Return whether a name says that the column holds dates."""
    return bool(_DATE.fullmatch(_split_words(name))) and not is_possible_id_name(name)


def is_quantity_name(name: str) -> bool:
    """Return whether a name is that of a common measurement, like ``age`` or ``time``."""
    return bool(_QUANTITY.fullmatch(_split_words(name))) and not is_possible_id_name(name)


@cache
def _split_words(name: str) -> str:
    """Return "patient id" for "PatientID", "patient_id" and "Patient I.D.".

    >>> _split_words("Patient I.D."), _split_words("recordNo"), _split_words("Case#")
    ('patient id', 'record no', 'case #')
    """
    words = " ".join(_WORD.findall(fold_case(_WORD_BOUNDARY.sub(" ", name)).replace("n°", "no ")))
    return re.sub(r"\bi d\b", "id", words)
