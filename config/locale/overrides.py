"""allauth's messages whose Spanish says "tú" or has a slip. Listed here, they stay in our catalogue."""

from django.utils.translation import gettext_noop

gettext_noop("Be patient, you are sending too many requests.")
gettext_noop("Use authenticator app or code")
gettext_noop("Use your password")
gettext_noop("You cannot generate recovery codes without having two-factor authentication enabled.")
gettext_noop(
    "You are receiving this email because you or someone else tried to signup for an\naccount "
    "using email address:\n\n%(email)s\n\nHowever, an account using that email address already "
    "exists.  In case you have\nforgotten about this, please use the password forgotten "
    "procedure to recover\nyour account:\n\n%(password_reset_url)s"
)
gettext_noop("Your email has been changed from %(from_email)s to %(to_email)s.")
gettext_noop("Email address %(deleted_email)s has been removed from your account.")
gettext_noop("This step has expired. Please start again.")
gettext_noop("Two-Factor Authentication")
gettext_noop("Your account is protected by two-factor authentication. Please enter an authenticator code:")
gettext_noop("Save them  in a secure location now — they won't be shown again.")
gettext_noop("You are about to generate a new set of recovery codes for your account.")
gettext_noop("Download codes")
gettext_noop("Successfully signed in as %(name)s.")
