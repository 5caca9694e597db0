// Single keys as commands.

/** Run the command for a key, if `commands` has one and the key is not being typed as text. */
export function runKey(event, commands) {
  if (event.defaultPrevented || event.altKey || event.isComposing) return;
  if ((event.ctrlKey || event.metaKey) && event.shiftKey) return; // Redo must not undo.
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const name = event.ctrlKey || event.metaKey ? `Ctrl+${key}` : key;
  const command = commands?.[name];
  if (!command || belongsToTarget(event.target, name)) return;
  event.preventDefault();
  // A key that is held down would answer for faces that nobody has seen.
  if (!event.repeat) command();
}

function belongsToTarget(target, name) {
  if (target.matches("input[type=text], input[type=search]")) {
    return name.length === 1 || target.value !== "";
  }
  if (target.matches("input, select")) return true;
  return (name === "Enter" || name === " ") && target.matches("button, a");
}
