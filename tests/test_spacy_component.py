from contextlib import closing

import pytest
import spacy
from release_fixtures import login
from small_wikis import QUICK, build
from spacy.tokens import DocBin

from elgraph.errors import InputError
from elgraph.spacy_component import NIL

TEXT = "😀 Abraham Lincoln met Zorblat Quux in Georgia in 1860, far from Alabama."
TEXTS = [TEXT, "", "Achilles killed Hector before the walls of Troy.", "nothing here", "NASA flew Apollo 11."]
PATTERNS = [
    {"label": "PERSON", "pattern": "Abraham Lincoln", "id": "abe"},
    {"label": "PERSON", "pattern": "Zorblat Quux"},
    {"label": "GPE", "pattern": "Georgia"},
    {"label": "DATE", "pattern": "1860"},
]


@pytest.fixture
def pipeline(trained_home):
    made = []

    def pipeline(patterns=None, **config):
        nlp = spacy.blank("en")
        if patterns:
            nlp.add_pipe("entity_ruler").add_patterns(patterns)
        made.append(nlp.add_pipe("elgraph", config={"home": str(trained_home), **config}))
        return nlp

    yield pipeline
    for component in made:
        component.close()


def entities(doc):
    return [(ent.start_char, ent.end_char, ent.kb_id_) for ent in doc.ents]


def expected(linker, text, mentions=None):
    return [(link.start, link.end, link.title or NIL) for link in linker.link(text, mentions).links]


def test_existing_entities_keep_their_spans_labels_and_ids(pipeline, linker):
    nlp = pipeline(PATTERNS)
    doc = nlp(TEXT)
    assert [(ent.text, ent.label_) for ent in doc.ents] == [(p["pattern"], p["label"]) for p in PATTERNS]
    lincoln, unknown, _, year = doc.ents
    assert (lincoln.kb_id_, lincoln.id_) == ("Abraham Lincoln", "abe")
    assert (unknown.kb_id_, unknown._.kb_title) == (NIL, None)
    assert (year.kb_id_, year._.kb_confidence) == (NIL, None)
    assert entities(doc)[:3] == expected(linker, TEXT, [entity[:2] for entity in entities(doc)[:3]])
    assert nlp("Alabama is in no pattern.").ents == ()


def test_mentions_are_detected_when_no_component_sets_any(pipeline, linker):
    docs = list(pipeline().pipe(TEXTS, batch_size=2))
    assert [entities(doc) for doc in docs] == [expected(linker, text) for text in TEXTS]
    assert [(ent.label_, ent._.kb_type, ent._.kb_entity_id) for ent in docs[0].ents] == [
        (link.type, link.type, link.entity_id) for link in linker.link(TEXT).links
    ]
    labels = {ent.text: ent.label_ for ent in docs[0].ents}
    assert (labels["Abraham Lincoln"], labels["Alabama"]) == ("person", "place")


def test_a_wiki_without_types_gives_one_label(tmp_path, user_server, monkeypatch):
    home = build(tmp_path, user_server, "lv", {"Rīga": "Rīga ir pilsēta."}, QUICK)
    for name, value in login(user_server).items():
        monkeypatch.setenv(name, value)
    nlp = spacy.blank("xx")
    with closing(nlp.add_pipe("elgraph", config={"home": str(home.path)})):
        (riga,) = nlp("mēs braucām uz Rīga").ents
    assert (riga.label_, riga._.kb_type, riga._.kb_entity_id) == ("ENTITY", None, "Rīga")


def test_detected_mentions_are_widened_to_whole_tokens(pipeline):
    nlp = pipeline()
    nlp.tokenizer = spacy.tokenizer.Tokenizer(nlp.vocab)  # splits at spaces only
    doc = nlp("He left (Kentucky) for Alabama,Illinois and stayed.")
    assert [ent.text for ent in doc.ents] == ["(Kentucky)", "Alabama,Illinois"]
    assert doc.ents[0].kb_id_ == doc.ents[0]._.kb_title == "Kentucky"


def test_pipe_reads_one_batch_at_a_time(pipeline):
    texts = iter(TEXTS)
    next(pipeline().pipe(texts, batch_size=3))
    assert list(texts) == TEXTS[3:]


def test_candidates_and_scores_survive_a_doc_bin(pipeline):
    doc = pipeline(PATTERNS, top=2)(TEXT)
    georgia = doc.ents[2]
    assert {c["title"] for c in georgia._.kb_candidates} == {"Georgia (U.S. state)", "Georgia (country)"}
    assert all(0 < c["prior"] < 1 and 0 <= c["score"] <= 1 for c in georgia._.kb_candidates)

    stored = DocBin(docs=[doc], store_user_data=True).to_bytes()
    (again,) = DocBin(store_user_data=True).from_bytes(stored).get_docs(spacy.blank("en").vocab)
    assert entities(again) == entities(doc)
    assert again.ents[2]._.kb_candidates == georgia._.kb_candidates
    assert again.ents[0]._.kb_url == "https://en.wikipedia.org/wiki/Abraham_Lincoln"
    assert again.ents[0]._.kb_confidence == doc.ents[0]._.kb_confidence > 0


def test_a_saved_pipeline_links_the_same(pipeline, tmp_path):
    nlp = pipeline(PATTERNS, top=1)
    before = nlp(TEXT)
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    after = loaded(TEXT)
    loaded.get_pipe("elgraph").close()
    assert entities(after) == entities(before)
    assert len(after.ents[2]._.kb_candidates) == 1


def test_worker_processes_link_the_same(pipeline):
    nlp = pipeline()
    alone = [entities(nlp(text)) for text in TEXTS]
    assert [entities(doc) for doc in nlp.pipe(TEXTS, n_process=2, batch_size=2)] == alone


def test_kb_id_can_be_the_wikidata_id_and_falls_back_to_the_title(pipeline):
    assert pipeline(PATTERNS, kb_id="qid")(TEXT).ents[0].kb_id_ == "Abraham Lincoln"
    assert pipeline(PATTERNS, kb_id="entity_id")(TEXT).ents[1].kb_id_ == "nil:zorblat-quux"
    with pytest.raises(InputError, match="'url'"):
        pipeline(kb_id="url")
