"""Which typed questions are a recorded one, and which only look like it."""

import pytest

from kaleidr_nb.sandbox.wordings import Wordings, spelling_of

CAFES = "Cafés near the Ateneum"
WALK = "Walk from the station to the Cathedral"


def fits(typed, *recorded, names=()):
    spellings, _ = Wordings(recorded, names).closest(typed)
    return [question for question in recorded if spelling_of(question) in spellings]


@pytest.mark.parametrize(
    ("recorded", "typed"),
    [
        (CAFES, "  CAFES   near the ateneum?! "),
        (CAFES, "cafe\u0301snear the Ate neum"),
        (CAFES, "Ｃａｆｅｓ near the Ateneum"),
        (CAFES, "near the Ateneum, cafés"),
        (CAFES, "ateneum the near cafes"),
        (CAFES, "near the Atenuem: cafes"),
        (CAFES, "cafesnear the Atenium"),
        (CAFES, "cafs nera the Ateneum"),
        (CAFES, "cafe near teh Ateneum"),
        (CAFES, "vafes near the Ateneumm"),
        (WALK, "walk form the station ot the cathedral"),
        (WALK, "to the Cathedral from the station, walk"),
        ("Walk from A to B by night", "by night walk to B from A"),
        ("Hotels near Stockmann", "Stockmann near hotels"),
        ("Cafés and bars", "bars and cafes"),
        ("What's near tram 4?", "whats near tram4"),
        ("Parks within 1.5 km", "parks within 1,5km"),
        ("Straße zum Dom", "STRASSE ZUM DOM"),
        ("İstanbul'da ılık kafeler", "istanbulda ilik kafeler"),
        ("Кафе рядом с вокзалом", "кафе рядом с вакзалом"),
        ("Καφέ κοντά στο μουσείο", "ΚΑΦΕ ΚΟΝΤΑ ΣΤΟ ΜΟΥΣΙΟ"),
        ("مَقاهي قرب المتحف رقم ٤", "مقاهي قرب المتخف رقم 4"),
        ("संग्रहालय के पास कैफ़े", "संग्रहलय के पास कैफ़े"),
        ("ร้านกาแฟใกล้สถานี", "ร้านกาแฟไกล้สถานี"),
        ("서울역 근처 카페", "서울역 근처 카패"),
        ("アテネウムの近くのカフェは？", "アテネウムの近くのカフエは"),
        ("火车站附近的咖啡馆", "火车站 附近的 咖啡馆。"),
        ("火车站附近的咖啡馆", "火车站附近咖啡馆"),
        ("☕?", "☕"),
        ("???", "???"),
    ],
)
def test_a_loose_wording_is_the_recorded_question(recorded, typed):
    assert fits(typed, recorded, "Where is the space station?") == [recorded]


@pytest.mark.parametrize(
    ("recorded", "typed"),
    [
        ("Where is tram 4?", "Where is tram 9?"),
        ("Where is tram 4?", "Where is tram 44?"),
        ("Where is tram 4?", "Where is tram 4b?"),
        ("Where is tram 4?", "Where is tram?"),
        ("Where is bus 1234?", "Where is bus 1243?"),
        ("Trams 4 5", "Trams 45"),
        ("Parks within 1.5 km", "Parks within 15 km"),
        ("Parks within 5 km", "Parks within 5 m"),
        ("Places at -5 degrees", "Places at 5 degrees"),
        ("Flats < 300", "Flats > 300"),
        ("☕ near Kiasma", "🍺 near Kiasma"),
        ("Cafés at gate A", "Cafés at gate B"),
        ("Cafés on Plaza A", "Cafés on Plaza"),
        ("Statue of Henry VIII", "Statue of Henry VII"),
        ("Bars near Kiasma", "Cars near Kiasma"),
        ("Hotels near Kiasma", "Hostels near Kiasma"),
        ("Cities in Iran", "Cities in Iraq"),
        ("Cities in Zambia", "Cities in Gambia"),
        ("Cities in Austria", "Cities in Australia"),
        ("Bars open now", "Bars open not"),
        (CAFES, "Cafés not near the Ateneum"),
        (CAFES, "Cafés near the Cathedral"),
        (CAFES, "Cafés"),
        (CAFES, "cafs nera teh Atenuem"),
        (CAFES, "?!"),
        (WALK, "Walk from the Cathedral to the station"),
        (WALK, "Walk to the station from the Cathedral"),
        (WALK, "to the station walk from the Cathedrl"),
        ("from A to B", "from B to A"),
        ("Helsinki to Espoo", "Espoo to Helsinki"),
        ("Helsinki–Espoo trains", "Espoo–Helsinki trains"),
        ("From Central Station to Central Park", "From Central Park to Central Station"),
        ("Is Kallio north of Töölö?", "Is Töölö north of Kallio?"),
        ("cafés near museums", "museums near cafés"),
        ("2 rooms 3 baths", "baths 2 rooms 3 rooms"),
        ("2 rooms 3 baths", "3 rooms 2 baths"),
        ("Cómo ir de Palermo a Belgrano", "como ir de belgrano a palermo"),
        ("от вокзала до собора", "от собора до вокзала"),
        ("東京から大阪まで", "大阪から東京まで"),
        ("地铁四号线在哪里", "地铁九号线在哪里"),
        ("地铁十四号线在哪里", "地铁四号线在哪里"),
        ("广州火车站附近的咖啡馆", "杭州火车站附近的咖啡馆"),
        ("北京南站附近的咖啡馆", "北京站附近的咖啡馆"),
        ("渋谷駅のA出口はどこ", "渋谷駅のB出口はどこ"),
    ],
)
def test_another_question_is_not(recorded, typed):
    assert fits(typed, recorded) == []


def test_the_exact_one_wins_over_one_a_slip_away():
    assert fits("bars in kallio", "Bars in Kallia", "Bars in Kallio") == ["Bars in Kallio"]


def test_a_slip_between_two_fits_both():
    assert fits("bars in kalliu", "Bars in Kallia", "Bars in Kallio") == ["Bars in Kallia", "Bars in Kallio"]


def test_the_name_of_a_recorded_place_is_no_slip():
    assert fits("Bars in Kallia", "Bars in Kallio", names=["Kallia Park"]) == []
