// The values that cross between processes, each held to its message in the .proto files.
import { codec } from "./codec.ts";
import type { Answer__Output } from "./generated/damson/v1/Answer.ts";
import type { Question__Output } from "./generated/damson/v1/Question.ts";
import type { Task__Output } from "./generated/damson/v1/Task.ts";
import type { TaskResult__Output } from "./generated/damson/v1/TaskResult.ts";
import type { Answer, Question } from "./questions.ts";
import type { Task, TaskResult } from "./task.ts";

export const TASK = codec<Task, Task__Output>("Task");
export const TASK_RESULT = codec<TaskResult, TaskResult__Output>("TaskResult");
export const QUESTION = codec<Question, Question__Output>("Question");
export const ANSWER = codec<Answer, Answer__Output>("Answer");
