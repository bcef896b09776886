// `checked`: makes sure that no tool of a list or an agent can run without the gate.

import type { Agent, FunctionTool, RunContext } from "@openai/agents";
import { type Caller, checkUngated, misuse } from "../options.js";
import { gateAgentTool, isAgentTool, revealPauses } from "./agent-tool.js";
import { type Calls, nameOf } from "./calls.js";
import { gateMcpServers } from "./mcp-tools.js";

/** Which adapter has gated an agent, or the `invoke` of a tool. A copy of a tool keeps its `invoke`. */
const owners = new WeakMap<object, Checker>();

export class Checker {
  /** For each gated tool that has been checked, the tools in its list that the gate does not see. */
  private readonly ungatedBeside = new WeakMap<object, string[]>();

  /** `fixed`: the options, as far as they are known before a run. */
  constructor(
    private readonly calls: Calls,
    private readonly fixed: Partial<Caller>,
  ) {}

  /** Something that is changed in place can serve only one adapter, since each has its own scope. */
  private owns(key: object, name: string): boolean {
    const owner = owners.get(key);
    if (owner === undefined || owner === this) return owner === this;
    const advice = "Make it anew for each, or call gateAgents once, with a function of the run's context";
    throw misuse(`${JSON.stringify(name)} is already gated by another call of gateAgents. ${advice}`);
  }

  /** Notes that a tool is gated. Only its `isEnabled` ever sees the agent, so that is where the agent is checked. */
  adopt(tool: FunctionTool): void {
    const { invoke, isEnabled } = tool;
    owners.set(invoke, this);
    tool.isEnabled = async (run, agent) => {
      const ungated = this.ungatedBeside.get(invoke);
      if (ungated && agent.mcpServers.length > 0 && !owners.has(agent)) {
        const advice = "Pass the agent itself to checked";
        throw misuse(`the mcpServers of ${JSON.stringify(agent.name)} do not run through the gate. ${advice}`);
      }
      await this.checkForRun(ungated ?? [], run);
      return isEnabled(run, agent);
    };
  }

  private async checkForRun(ungated: string[], run: RunContext): Promise<void> {
    for (const name of ungated) checkUngated(this.calls.gate, name, await this.calls.callerOf(run));
  }

  /** Gives the names of the reads that run without the gate. */
  checkTools(tools: readonly FunctionTool[]): string[] {
    const ungated: string[] = [];
    for (const tool of tools) {
      if (isAgentTool(tool) && !this.owns(tool.invoke, tool.name)) {
        gateAgentTool(this.calls, tool);
        this.adopt(tool);
      }
      if (owners.get(tool.invoke) === this) this.ungatedBeside.set(tool.invoke, ungated);
      else ungated.push(tool.type === "function" ? nameOf(tool, tool) : Object(tool).name);
    }
    this.calls.gate.checkTools(tools.flatMap((tool) => (tool.type === "function" ? nameOf(tool, tool) : [])));
    for (const name of ungated) checkUngated(this.calls.gate, name, this.fixed);
    return ungated;
  }

  private checkHandoffs({ handoffs }: Agent): void {
    for (const handoff of handoffs) this.checkAgent(("agent" in handoff ? handoff.agent : handoff) as Agent);
  }

  checkAgent(agent: Agent): Agent {
    if (this.owns(agent, agent.name)) return agent;
    this.checkTools(agent.tools as FunctionTool[]);
    owners.set(agent, this);
    gateMcpServers(this.calls, agent);
    revealPauses(agent);
    const { clone, getAllTools } = agent;
    agent.clone = (config) => this.checkAgent(clone.call(agent, config));
    // Tools and handoffs can be added later, so each turn checks them again.
    agent.getAllTools = async (run, ...rest) => {
      await this.checkForRun(this.checkTools(agent.tools as FunctionTool[]), run);
      this.checkHandoffs(agent);
      return getAllTools.call(agent, run, ...rest);
    };
    this.checkHandoffs(agent);
    return agent;
  }
}
