"""What people are told about working together."""

from taskcard.i18n import Words
from taskcard.tasks.model import TaskList
from taskcard.views.actions import Action, Verb
from taskcard.views.components import Button, TextMessage, Toast
from taskcard.views.status import short_name


def proposal(task_list: TaskList, words: Words, command: str) -> Toast:
    text = words.say(
        "Make this the team's list?\n"
        "• Everyone here who may use the bot can then write to your agent, and stop it. It remembers this "
        "conversation, and for them it uses only the tools that you both have.\n"
        "• They can add, take, rename, hold and complete tasks.\n"
        "• Descriptions, deleting and approving stay with you.\n"
        "{command} unshare ends it.",
        command=command,
    )
    return Toast(text, buttons=(Button(words.say("Confirm"), Action(Verb.TEAM, task_list.id).data, "primary"),))


def announcement(task_list: TaskList, words: Words, command: str) -> TextMessage:
    text = words.say(
        "This conversation now has a team list, from {name}. What you write to me here reaches its one agent, and "
        "your commands act on it. {command} mine returns you to a list of your own.",
        name=short_name(task_list.user_name),
        command=command,
    )
    if apart := [short_name(member.name) for member in task_list.people if member.apart]:
        names = ", ".join(apart[:5]) + (f" +{len(apart) - 5}" if len(apart) > 5 else "")
        text += " " + words.say("Still on their own work, until {command} join: {names}.", command=command, names=names)
    return TextMessage(text)


def ended(task_list: TaskList, words: Words) -> TextMessage:
    text = words.say(
        "The list from {name} is no longer the team's. Everyone has their own again.",
        name=short_name(task_list.user_name),
    )
    return TextMessage(text)


def not_heard(name: str, words: Words, command: str, *, is_team: bool) -> str:
    if is_team:
        way = words.say("{command} join changes that.", command=command)
    else:
        way = words.say("To be heard, ask them for {command} team.", command=command)
    text = words.say(
        "The agent that works here for {name} does not hear you: this went to an agent of your own.",
        name=short_name(name),
    )
    return f"{text} {way}"
