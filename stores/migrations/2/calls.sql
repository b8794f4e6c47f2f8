-- Both are NULL in the rows of format 1, where the model is only inside the prompt.
ALTER TABLE calls ADD COLUMN model TEXT;
ALTER TABLE calls ADD COLUMN purpose TEXT;  -- NULL also stands for a turn or a decision, as the caller decides
CREATE INDEX calls_in_order ON calls (session, t_ms, number);
