-- name: hypernym_lines
SELECT name, senses._path_to(name, NULL) FROM unnest(%s::text[]) name;

-- name: lcs_many
SELECT array_agg(senses.lcs(a, b) ORDER BY n)
FROM unnest(%(a)b::text[], %(b)b::text[]) WITH ORDINALITY pairs (a, b, n);

-- name: similarities
SELECT array_agg(senses.similarity(a, b, %(measure)s, %(model)s, %(ic)s) ORDER BY n)
FROM unnest(%(a)b::text[], %(b)b::text[]) WITH ORDINALITY pairs (a, b, n);

-- name: word_similarities
SELECT array_agg(senses.word_similarity(
           a, b, %(measure)s, %(model)s, context_a, context_b, %(delta)s, %(m)s, %(neighbour_model)s,
           sense_a => sense_a, sense_b => sense_b, ic => %(ic)s, lang => %(lang_a)s, lang_b => %(lang_b)s) ORDER BY n)
FROM unnest(%(a)b::text[], %(b)b::text[], %(context_a)b::text[], %(context_b)b::text[],
            %(sense_a)b::text[], %(sense_b)b::text[])
     WITH ORDINALITY pairs (a, b, context_a, context_b, sense_a, sense_b, n);

-- name: embedded_word_similarities
-- The vectors stand in for words that WordNet lacks.
SELECT array_agg(senses.word_similarity(
           a, b, %(measure)s, %(model)s, context_a, context_b, sense_a => sense_a, sense_b => sense_b,
           vector_a => vector_a, vector_b => vector_b, ic => %(ic)s, lang => %(lang_a)s, lang_b => %(lang_b)s) ORDER BY n)
FROM unnest(%(a)b::text[], %(b)b::text[], %(context_a)b::text[], %(context_b)b::text[],
            %(sense_a)b::text[], %(sense_b)b::text[], %(vector_a)b, %(vector_b)b)
     WITH ORDINALITY pairs (a, b, context_a, context_b, sense_a, sense_b, vector_a, vector_b, n);

-- name: explain
-- The pair of senses that a score rests on, taken apart.
SELECT parts.*
FROM (SELECT * FROM senses.closest_senses(%(a)s, %(b)s, %(measure)s, %(model)s, %(context_a)s, %(context_b)s,
                                          %(sense_a)s, %(sense_b)s, %(ic)s, %(lang_a)s, %(lang_b)s) LIMIT 1) best,
     senses.explain_similarity(best.synset_a, best.synset_b, %(model)s, %(ic)s) parts;

-- name: nearest_to_synset
SELECT *, (SELECT definition FROM senses.synset y WHERE y.name = near.synset)
FROM senses.nearest(synset => %s, k => %s, under => %s, model => %s, pos => %s, rerank => %s) near;

-- name: nearest_to_vector
SELECT *, (SELECT definition FROM senses.synset y WHERE y.name = near.synset)
FROM senses.nearest(embedding => %b, k => %s, under => %s, model => %s, pos => %s) near;

-- name: analogy
SELECT *, (SELECT definition FROM senses.synset y WHERE y.name = near.synset)
FROM senses.analogy(%s, %s, %s, %s, %s) near;

-- name: sense_embed
SELECT member, step, synset, embedding IS NOT NULL FROM senses.sense_embed(%s, %s, %s, %s, %s, %s);

-- name: models
SELECT * FROM senses.models ORDER BY created_at;

-- name: centres
-- The means that centre the encoder's vectors of texts, and of words.
SELECT text_centre, word_centre FROM senses.wordnet;
