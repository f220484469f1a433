// Written by `git continuity install`, which replaces any edits.
// Passes OpenCode's events to `git-continuity hook`, and its replies to the model.
import { spawnSync } from "node:child_process"

export const GitContinuity = async ({ directory }) => {
  const sessions = new Map()
  const subagents = new Set()

  // Synchronous, because `opencode run` exits without waiting for handlers. A missing binary yields "".
  const tell = (type, sessionID, fields = {}) => {
    const { tokens, limit } = sessions.get(sessionID) ?? {}
    const event = { type, session_id: sessionID, cwd: directory, context_usage_percent: (100 * tokens) / limit, ...fields }
    const options = { cwd: directory, input: JSON.stringify(event), encoding: "utf8", timeout: 20000 }
    return spawnSync("git-continuity", ["hook", "opencode"], options).stdout?.trim() ?? ""
  }

  // A resumed session announces itself by no event, so a session starts when it is first seen.
  const enter = (sessionID) => {
    if (!sessionID || subagents.has(sessionID)) return undefined
    if (!sessions.has(sessionID)) sessions.set(sessionID, { brief: tell("session.created", sessionID) })
    return sessions.get(sessionID)
  }

  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      const session = enter(sessionID)
      if (!session) return
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      session.reply = undefined
      session.notice = tell("chat.message", sessionID, { prompt: typed.map((part) => part.text).join("\n") })
    },
    "experimental.chat.system.transform": async ({ sessionID, model }, { system }) => {
      const session = enter(sessionID)
      if (!session) return
      session.limit = model?.limit?.context
      system.push(...[session.brief, session.notice].filter(Boolean))
    },
    "experimental.text.complete": async ({ sessionID }, { text }) => {
      if (sessions.has(sessionID)) sessions.get(sessionID).reply = text
    },
    "experimental.session.compacting": async ({ sessionID }) => {
      if (enter(sessionID)) tell("session.compacting", sessionID)
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info?.parentID) subagents.add(properties.info.id)
      const session = sessions.get(properties?.sessionID)
      if (!session) return
      if (type === "message.updated") session.tokens = properties.info?.tokens?.total || session.tokens
      if (type === "session.idle") tell(type, properties.sessionID, { last_assistant_message: session.reply })
      if (type === "session.error") tell(type, properties.sessionID, { properties })
      if (type === "session.compacted") {
        session.tokens = 0
        session.brief = tell(type, properties.sessionID)
      }
    },
  }
}
