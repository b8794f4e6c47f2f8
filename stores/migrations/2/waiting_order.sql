-- A session with a waiting command is due at a negative time, which keeps the order in which the commands came.
DROP TRIGGER ring_for_command;
CREATE TRIGGER ring_for_command AFTER INSERT ON commands
BEGIN
    UPDATE alarms SET due_at = min(coalesce(due_at, 0), NEW.id - (1 << 52))
    WHERE session = NEW.session AND holder IS NULL;
END;
