-- Where each unfinished run stood, so that it is resumed from there to the history that format 1 would have given.
UPDATE sessions SET labels = json_set(labels, '$.format_1_end', (SELECT max(seq) FROM log WHERE session = sessions.id))
WHERE started_at IS NULL AND id NOT IN (SELECT session FROM summaries WHERE finished);
