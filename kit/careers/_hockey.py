"""What the kit knows of ice hockey: the source's ladder, and how EliteProspects names tournaments."""

# From the top down, and as the source lists them.
LEVELS = {
    "professional": ["NHL", "AHL", "ECHL", "SPHL"],
    "college": ["NCAA", "NCAA III", "ACHA", "ACHA II", "ACHA III", "OHL", "QMJHL", "USports"],
    "junior": [
        *("USHL", "WHL", "NAHL", "AJHL", "BCHL", "OJHL", "SJHL", "CapJHL", "KIJHL", "EHL"),
        *("NA3HL", "EOJHL", "GOJHL", "USPHL Premier", "USPHL Elite"),
    ],
    "U16-U18": ["T1EHL 18U", "AEHL U18", "QM18AAA", "CSSHL U18", "T1EHL 16UA", "AEHL U16"],
    "U15-prep": ["USHS-Prep", "AEHL U15", "CSSHL U15", "ALLIANCE U15", "BC U15", "NOHL U15"],
}

# Patterns for whole names. A championship's name may go on with an age group, a division or a qualifier.
CHAMPIONSHIPS = ["WC", "WJC", "WHC", "WJAC", "EJC", "OG", "OGQ", "YOG", "EYOF", "EHT"]
TOURNAMENTS = [
    rf"({'|'.join(CHAMPIONSHIPS)})([- ]U?\d\d)?( (D\d[AB]?|[A-D]))?( ?Q)?",
    *("International-Jr", "W-?Cup", "M-Cup", "Asian WG", "Universiade", "Champions HL", "Olympics"),
    *("(Ivan )?Hlinka.*", "(Memorial|Doyle|Spengler|Telus|Allan|Canada|Continental) Cup", "World Juniors"),
]
