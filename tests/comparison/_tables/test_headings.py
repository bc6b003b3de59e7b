import pytest

from lberlib.comparison._tables import headings

#: For each predicate, the names that it accepts and those that it rejects.
NAMES_BY_PREDICATE = {
    headings.is_person_id_name: (
        ["patient", "PatientID", "Patient I.D.", "subject_no", "pt #", "MRN"],
        ["patient age", "inpatient", "PT", "scan_id", "Record #"],
    ),
    headings.is_id_name: (
        [
            "NHS number",
            "subject",
            "ID",
            "scan_id",
            "recordNo",
            "Record #",
            "PID",
            "URN",
            "Chart",
            "id_visit",
        ],
        ["lipid", "uric acid", "idiopathic", "burn", "copy number", "hospital", "index"],
    ),
    headings.is_possible_id_name: (
        ["MRN", "copy number", "Lab No.", "Case", "barcode", "Fallnummer", "Unnamed: 0"],
        ["number of children", "nodes", "case fatality", "age"],
    ),
    headings.is_row_number_name: (
        ["Unnamed: 0", "index", "row", "row.names", "Line No", "#", "No.", "Obs"],
        ["body mass index", "growth", "patient no", "ID"],
    ),
    headings.is_person_name: (
        ["Name", "first_name", "Surname", "LastName", "Patient's name", "Nachname", "Prénom"],
        ["drug name", "filename", "address", "patient"],
    ),
    headings.is_personal_detail_name: (
        ["Surname", "Home address", "E-mail", "phone number"],
        ["phoneme", "drug name", "sex"],
    ),
    headings.is_date_name: (
        ["Date", "visit_date", "DOB", "admitDate", "birthday", "Geburtsdatum"],
        ["update", "candidate", "days", "date id"],
    ),
    headings.is_quantity_name: (
        ["Age", "age_years", "Weight (kg)", "futime", "visit", "painScore"],
        ["stage", "country", "visit_id", "Pacjent"],
    ),
}


@pytest.mark.parametrize("predicate", NAMES_BY_PREDICATE)
def test_names_are_classified_by_whole_words(predicate):
    accepted_names, rejected_names = NAMES_BY_PREDICATE[predicate]
    assert list(filter(predicate, accepted_names + rejected_names)) == accepted_names
