#include "cli/cli.h"

#define HELP_COLUMNS 80
#define FLAG_COLUMNS 26

/* Continues a line at `column`, and goes back to `indent` on new ones. */
static void print_wrapped(const char *text, size_t column, size_t indent)
{
    while (*text) {
        const size_t size = strcspn(text, " \n");
        if (column > indent && column + 1 + size > HELP_COLUMNS) {
            putchar('\n');
            column = 0;
        }
        const size_t gap = column < indent ? indent - column : column > indent;
        printf("%*s%.*s", (int)gap, "", (int)size, text);
        column += gap + size;
        text += size;
        if (*text == '\n') {
            putchar('\n');
            column = 0;
        }
        text += *text != '\0';
    }
    putchar('\n');
}

static void print_flag(const struct flag *flag)
{
    int column = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
    column += printf("--%s %s", flag->name, flag->value ? flag->value : "");
    if (column >= FLAG_COLUMNS) {
        putchar('\n');
        column = 0;
    }
    char text[512];
    snprintf(text, sizeof text, "%s%s%s", flag->help, flag->choices ? "; one of " : "",
             flag->choices ? flag->choices : "");
    print_wrapped(text, (size_t)MAX(column, 0), FLAG_COLUMNS);
}

static void print_overview(void)
{
    puts("Usage: shadercache COMMAND [FLAG]... [OPERAND]...\n\n"
         "Converts shaders through the shader cache daemon, and looks after its store.\n\n"
         "Commands:");
    for (const struct command *const *command = commands; *command; command++)
        printf("  %-9s %s\n", (*command)->name, (*command)->summary);
}

void print_help(const struct command *command)
{
    if (command) {
        printf("Usage: shadercache %s [FLAG]...%s%s\n\n%s.\n", command->name,
               command->operands ? " " : "", command->operands ? command->operands : "",
               command->summary);
        if (command->details) {
            putchar('\n');
            print_wrapped(command->details, 0, 0);
        }
    } else {
        print_overview();
    }
    const struct flag *flag;
    for (size_t i = 0; (flag = command_flag(command, i)); i++) {
        if (i == 0 || flag == common_flags)
            puts(flag == common_flags ? "\nFlags of every command:" : "\nFlags:");
        print_flag(flag);
    }
    if (!command)
        puts("\nExit status: 0 done, 1 bad input or failure, 2 wrong usage, 3 no daemon.\n"
             "See 'shadercache COMMAND --help' and 'man shadercache'.");
}
